#include <gtest/gtest.h>

#include "io/channel.h"
#include "sim/world/world.h"

namespace paceline::sim {
namespace {

Payload frame_of(Payload::Part body) {
  const Bytes prefix = Bytes::uninitialised(4);
  store_big_endian(prefix.writable().data(), static_cast<std::uint32_t>(size_of(body)));
  Payload frame{prefix};
  frame.append(std::move(body));
  return frame;
}

// A process with one connection.
struct Peer : ChannelHandler {
  explicit Peer(Host& host) : process(host), loop(process.add_loop()) {}

  void adopt(std::unique_ptr<Socket> socket) {
    channel.emplace(loop, std::move(socket), *this, mib);
  }
  void send(std::string_view text) { channel->send(frame_of(Bytes::copy_of(as_bytes(text)))); }
  void on_frame(Bytes frame) override { received.emplace_back(as_text(frame.view())); }
  void on_close(const Error& /*reason*/) override { closed = true; }

  Process process;
  Loop& loop;
  std::optional<Channel> channel;
  std::vector<std::string> received;
  bool closed = false;
};

struct SimNetwork : testing::Test {
  void SetUp() override {
    listener = server->loop.listen({"", 0}, [&](auto socket) { server->adopt(std::move(socket)); })
                   .value();
    address = {"server", listener->port()};
    client.adopt(dial().value());
    world.run_for(1s);
  }

  Result<std::unique_ptr<Socket>> dial() {
    std::optional<Result<std::unique_ptr<Socket>>> result;
    client.loop.connect(address, [&](auto socket) { result = std::move(socket); });
    EXPECT_TRUE(world.run_until([&] { return result.has_value(); }));
    return std::move(result).value();
  }

  World world{1, {.socket_buffer = 1 * kib}};
  Host& client_host = world.host("client");
  Host& server_host = world.host("server");
  Peer client{client_host};
  std::optional<Peer> server{std::in_place, server_host};
  std::unique_ptr<Listener> listener;
  Endpoint address;
};

using Texts = std::vector<std::string>;

TEST_F(SimNetwork, BuffersAndFileRangesLargerThanTheSocketArriveWhole) {
  const std::string large(100 * kib, 'x');
  client_host.disk().write_file("/log", "skip" + large);
  client.send(large);
  client.channel->send(frame_of(
      FileRange{client_host.disk().open("/log", OpenMode::existing).value(), 4, large.size()}));
  world.run_for(1s);
  EXPECT_EQ(server->received, (Texts{large, large}));
}

TEST_F(SimNetwork, AQueuedFileRangeSeesALaterTruncation) {
  client_host.disk().write_file("/log", std::string(10 * kib, 'x'));
  const auto file = client_host.disk().open("/log", OpenMode::existing).value();
  server->process.pause();
  client.channel->send(frame_of(FileRange{file, 0, 10 * kib}));
  world.run_for(1s);
  ASSERT_TRUE(file->truncate(5 * kib));
  server->process.resume();
  world.run_for(1s);
  EXPECT_TRUE(client.closed);
  EXPECT_EQ(server->received, Texts{});
}

TEST_F(SimNetwork, ABlockOnOnePortSparesTheOthers) {
  world.network().block({&client_host, &server_host, address.port + 1});
  client.send("one");
  world.run_for(1s);
  world.network().block({&client_host, &server_host, address.port});
  client.send("two");
  world.run_for(1s);
  EXPECT_EQ(server->received, Texts{"one"});
}

TEST_F(SimNetwork, ADelayHoldsBytesBackAndKeepsTheirOrder) {
  world.network().delay({&client_host, &server_host}, 4s);
  client.send("one");
  world.run_for(1s);
  world.network().heal();
  client.send("two");
  world.run_for(500ms);
  EXPECT_EQ(server->received, Texts{});
  world.run_for(4s);
  EXPECT_EQ(server->received, (Texts{"one", "two"}));
}

TEST_F(SimNetwork, APausedReaderPushesBack) {
  server->process.pause();
  client.send(std::string(10 * kib, 'x'));
  world.run_for(1s);
  EXPECT_GT(client.channel->queued_bytes(), 9 * kib);
  server->process.resume();
  world.run_for(1s);
  EXPECT_EQ(server->received.size(), 1);
}

TEST_F(SimNetwork, ADeadProcessClosesItsConnectionsAndRefusesNewOnes) {
  server.reset();
  world.run_for(1s);
  EXPECT_TRUE(client.closed);
  EXPECT_EQ(dial().error().code, std::errc::connection_refused);
}

TEST_F(SimNetwork, AHostWithoutPowerIsSilentAndResetsOnceItIsBack) {
  server_host.cut_power();
  server.reset();
  client.send("anyone?");
  EXPECT_EQ(dial().error().code, std::errc::timed_out);
  EXPECT_FALSE(client.closed);
  server_host.power_on();
  world.run_for(1s);
  EXPECT_TRUE(client.closed);
}

TEST_F(SimNetwork, AOneWayPartitionDelaysOneDirectionAndLosesNothing) {
  world.network().block(client_host, server_host);
  client.send("held");
  server->send("passed");
  EXPECT_EQ(dial().error().code, std::errc::timed_out);
  EXPECT_EQ(client.received, Texts{"passed"});
  EXPECT_EQ(server->received, Texts{});
  world.network().heal();
  world.run_for(1s);
  EXPECT_EQ(server->received, Texts{"held"});
}

TEST_F(SimNetwork, AResetClosesBothEnds) {
  world.network().reset_connections(client_host, server_host);
  world.run_for(1s);
  EXPECT_TRUE(client.closed);
  EXPECT_TRUE(server->closed);
}

TEST_F(SimNetwork, APortHasOneListener) {
  EXPECT_EQ(server->loop.listen(address, [](auto) {}).error().code, std::errc::address_in_use);
  listener.reset();
  EXPECT_TRUE(server->loop.listen(address, [](auto) {}));
}

}  // namespace
}  // namespace paceline::sim

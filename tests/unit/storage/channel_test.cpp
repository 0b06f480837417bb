#include "io/channel.h"

#include "sim/world/process.h"
#include "sim/world/world.h"
#include "tests/unit/fixtures.h"

namespace paceline {
namespace {

struct ChannelEnd : ChannelHandler {
  explicit ChannelEnd(sim::Host& host) : process(host), loop(process.add_loop()) {}

  void adopt(std::unique_ptr<Socket> socket) {
    channel.emplace(loop, std::move(socket), *this, 4 * mib);
  }
  void on_frame(Bytes frame) override {
    frames.push_back(text_of(frame));
    after_frame();
  }
  void on_close(const Error& reason) override { closes.push_back(reason.code); }

  sim::Process process;
  Loop& loop;
  std::optional<Channel> channel;
  std::function<void()> after_frame = [] {};
  std::vector<std::string> frames;
  std::vector<std::errc> closes;
};

struct Framing : testing::Test {
  using Frames = std::vector<std::string>;

  Framing() {
    const auto listener =
        must(reader.loop.listen({"", 0}, [&](auto socket) { reader.adopt(std::move(socket)); }));
    writer.loop.connect({"reader", listener->port()},
                        [&](auto socket) { writer.adopt(must(std::move(socket))); });
    world.run_for(1s);
  }

  static std::string prefix(std::size_t size) {
    std::array<std::uint8_t, 4> bytes{};
    store_big_endian(bytes.data(), static_cast<std::uint32_t>(size));
    return std::string{as_text(bytes)};
  }
  static std::string framed(const std::string& body) { return prefix(body.size()) + body; }
  void transmit(std::string_view bytes) {
    writer.channel->send(Payload{bytes_of(bytes)});
    world.run_for(1s);
  }

  sim::World world;
  ChannelEnd writer{world.host("writer")};
  ChannelEnd reader{world.host("reader")};
};

TEST_F(Framing, AFrameThatArrivesByteByByteIsDeliveredOnceItIsWhole) {
  for (const char byte : framed("slow")) {
    EXPECT_EQ(reader.frames, Frames{});
    transmit({&byte, 1});
  }
  EXPECT_EQ(reader.frames, Frames{"slow"});
}

TEST_F(Framing, FramesOfAnySizeSurviveBeingCutAnywhere) {
  Random random{1};
  Frames sent{"", std::string(4 * mib, '!')};
  for (int i = 0; i < 200; ++i) {
    sent.emplace_back(random.below(random.one_in(4) ? 20 * kib : 20), random.between('a', 'z'));
  }
  std::string stream;
  for (const std::string& body : sent) stream += framed(body);
  for (std::string_view left = stream; !left.empty();) {
    const std::string_view piece = left.substr(0, random.between<std::size_t>(1, 30 * kib));
    transmit(piece);
    left.remove_prefix(piece.size());
  }
  EXPECT_TRUE(reader.frames == sent);
}

TEST_F(Framing, AnOversizedFrameClosesTheChannelOnItsPrefixAlone) {
  transmit(framed("fine") + prefix(4 * mib + 1));
  transmit(framed("ignored"));
  EXPECT_EQ(reader.frames, Frames{"fine"});
  EXPECT_EQ(reader.closes, std::vector{std::errc::message_size});
}

TEST_F(Framing, APauseHoldsBackBufferedFramesAndPushesBackOnThePeer) {
  reader.after_frame = [&] { reader.channel->pause_reading(); };
  transmit(framed("one") + framed("two") + framed(std::string(mib, 'x')));
  EXPECT_EQ(reader.frames, Frames{"one"});
  EXPECT_GT(writer.channel->queued_bytes(), mib / 2);
  reader.after_frame = [] {};
  reader.channel->resume_reading();
  world.run_for(1s);
  EXPECT_EQ(reader.frames.size(), 3);
  EXPECT_EQ(writer.channel->queued_bytes(), 0);
}

TEST_F(Framing, FramesSentBeforeAHangUpAreDeliveredBeforeIt) {
  reader.channel->pause_reading();
  transmit(framed("last words") + prefix(9));
  writer.channel.reset();
  world.run_for(1s);
  reader.channel->resume_reading();
  world.run_for(1s);
  EXPECT_EQ(reader.frames, Frames{"last words"});
  EXPECT_EQ(reader.closes.size(), 1);
}

TEST_F(Framing, AHandlerMayDestroyItsChannelBetweenTwoFrames) {
  reader.after_frame = [&] { reader.channel.reset(); };
  transmit(framed("one") + framed("two"));
  EXPECT_EQ(reader.frames, Frames{"one"});
}

}  // namespace
}  // namespace paceline

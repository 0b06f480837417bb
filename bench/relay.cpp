// A yardstick for brokers: a leader that receives a batch, checksums it, appends it and forwards
// it to two followers that do the same. It knows no protocol and checks nothing else.
//
// Usage: paceline-relay DIRECTORY BATCH_BYTES BATCHES BATCHES_IN_FLIGHT
// Prints the seconds taken, the CPU seconds without the sender's, and the p50 and p99 wait.

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include <algorithm>
#include <thread>
#include <vector>

#include "base/crc32c.h"
#include "base/text.h"

namespace paceline {
namespace {

struct Link {
  int near;
  int far;
};

Link connect_on_loopback() {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t length = sizeof address;
  const int listener = ::socket(AF_INET, SOCK_STREAM, 0);
  const int near = ::socket(AF_INET, SOCK_STREAM, 0);
  INVARIANT(::bind(listener, generic, length) == 0 && ::listen(listener, 1) == 0 &&
                ::getsockname(listener, generic, &length) == 0 &&
                ::connect(near, generic, length) == 0,
            "cannot connect on loopback (errno {})", errno);
  const Link link{near, ::accept(listener, nullptr, nullptr)};
  const int on = 1;
  for (const int end : {link.near, link.far})
    ::setsockopt(end, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  return link;
}

void expect_whole(ssize_t moved, std::size_t size) {
  INVARIANT(std::cmp_equal(moved, size), "{} of {} bytes were moved (errno {})", moved, size,
            errno);
}

// An acknowledgement is a byte for each batch.
void send_acks(int socket, std::size_t count) {
  expect_whole(::write(socket, std::string(count, 'k').data(), count), count);
}

std::size_t await_acks(int socket) {
  std::array<char, 4096> acks;
  const ssize_t count = ::read(socket, acks.data(), acks.size());
  INVARIANT(count > 0, "cannot read acknowledgements (errno {})", errno);
  return static_cast<std::size_t>(count);
}

double seconds_on(clockid_t clock) {
  timespec time{};
  ::clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + (static_cast<double>(time.tv_nsec) / 1e9);
}

struct Job {
  Bytes batch;
  std::size_t count;
  std::size_t window;
};

// Takes all the batches that have arrived together, and then calls `pass_on(file, position,
// count)`.
template <typename PassOn>
void store_batches(const Job& job, int source, const std::string& path, PassOn pass_on) {
  const std::size_t size = job.batch.size();
  const std::uint32_t checksum = crc32c(job.batch.view());
  const Bytes buffer = Bytes::uninitialised(std::max<std::size_t>(256 * kib / size, 1) * size);
  std::uint8_t* const start = buffer.writable().data();
  const int file = ::open(path.c_str(), O_RDWR | O_CREAT | O_EXCL, 0644);
  INVARIANT(file >= 0, "cannot create {} (errno {})", path, errno);
  ::fallocate(file, FALLOC_FL_KEEP_SIZE, 0, static_cast<off_t>(size * job.count));
  for (std::size_t stored = 0; stored < job.count;) {
    const ssize_t arrived = ::recv(source, start, buffer.size(), 0);
    INVARIANT(arrived > 0, "cannot receive (errno {})", errno);
    const std::size_t count = (static_cast<std::size_t>(arrived) + size - 1) / size;
    if (const std::size_t rest = (count * size) - static_cast<std::size_t>(arrived); rest > 0)
      expect_whole(::recv(source, start + arrived, rest, MSG_WAITALL), rest);
    for (std::size_t n = 0; n < count; ++n)
      INVARIANT(crc32c({start + (n * size), size}) == checksum, "batch {} is damaged", stored + n);
    expect_whole(::write(file, start, count * size), count * size);
    pass_on(file, static_cast<off_t>(stored * size), count);
    stored += count;
  }
}

// Returns how long each batch waited for its acknowledgement.
std::vector<double> send_batches(const Job& job, int leader) {
  std::vector<double> waits(job.count);
  for (std::size_t sent = 0, acked = 0; acked < job.count;) {
    for (; sent < std::min(job.count, acked + job.window); ++sent) {
      waits[sent] = seconds_on(CLOCK_MONOTONIC);
      expect_whole(::write(leader, job.batch.data(), job.batch.size()), job.batch.size());
    }
    for (const std::size_t end = acked + await_acks(leader); acked < end; ++acked)
      waits[acked] = seconds_on(CLOCK_MONOTONIC) - waits[acked];
  }
  return waits;
}

void relay(const Job& job, const std::string& directory) {
  const Link client = connect_on_loopback();
  const std::array followers{connect_on_loopback(), connect_on_loopback()};
  const double start = seconds_on(CLOCK_MONOTONIC);
  std::vector<std::jthread> threads;
  threads.reserve(followers.size() + 2);
  for (const Link link : followers) {
    threads.emplace_back([&, link] {
      store_batches(
          job, link.far, fmt::format("{}/follower-{}", directory, link.far),
          [&](int /*file*/, off_t /*position*/, std::size_t count) { send_acks(link.far, count); });
    });
  }
  threads.emplace_back([&] {
    store_batches(job, client.far, directory + "/leader",
                  [&](int file, off_t position, std::size_t count) {
                    const std::size_t length = count * job.batch.size();
                    for (const Link link : followers) {
                      off_t from = position;
                      expect_whole(::sendfile(link.near, file, &from, length), length);
                    }
                  });
  });
  threads.emplace_back([&] {
    std::array<std::size_t, 2> held{};
    for (std::size_t acked = 0; acked < job.count;) {
      const std::size_t slower = held[1] < held[0] ? 1 : 0;
      held.at(slower) += await_acks(followers.at(slower).near);
      if (const std::size_t both = std::ranges::min(held); both > acked)
        send_acks(client.far, both - std::exchange(acked, both));
    }
  });
  std::vector<double> waits = send_batches(job, client.near);
  threads.clear();
  const double seconds = seconds_on(CLOCK_MONOTONIC) - start;
  const double cpu = seconds_on(CLOCK_PROCESS_CPUTIME_ID) - seconds_on(CLOCK_THREAD_CPUTIME_ID);
  std::ranges::sort(waits);
  fmt::print("{} {} {} {}\n", seconds, cpu, waits[waits.size() / 2],
             waits[waits.size() * 99 / 100]);
}

}  // namespace
}  // namespace paceline

int main(int argc, char** argv) {
  using namespace paceline;
  const auto number = [&](int place) {
    const std::int64_t value = argc == 5 ? parse_integer(argv[place]).value_or(0) : 0;
    return static_cast<std::size_t>(std::max<std::int64_t>(value, 0));
  };
  if (number(2) == 0 || number(3) == 0 || number(4) == 0) {
    fmt::print(stderr, "usage: paceline-relay DIRECTORY BATCH_BYTES BATCHES BATCHES_IN_FLIGHT\n");
    return 2;
  }
  relay({Bytes::copy_of(as_bytes(std::string(number(2), 'x'))), number(3), number(4)}, argv[1]);
}

#include "protocol/compression.h"

#include "tests/unit/fixtures.h"

namespace paceline {
namespace {

struct Compression : testing::TestWithParam<const char*> {
  std::string pack(std::string_view plain) const {
    return text_of(compress(codec, as_bytes(plain)));
  }
  Refusable<Bytes> unpack(std::string_view packed, std::size_t limit = mib) const {
    return decompress(codec, as_bytes(packed), limit);
  }

  static std::string digits(std::size_t size) {
    Random random{size};
    std::string text;
    while (text.size() < size) text += random.between('0', '9');
    return text;
  }

  Codec codec = parse_codec(GetParam()).value();
};

INSTANTIATE_TEST_SUITE_P(Codecs, Compression, testing::Values("gzip", "snappy", "lz4", "zstd"),
                         [](const auto& test) { return std::string{test.param}; });

TEST_P(Compression, GivesBackWhatWentIn) {
  for (const std::string& plain : {digits(0), digits(1), digits(300'000), std::string(mib, 'x')}) {
    EXPECT_TRUE(text_of(must(unpack(pack(plain)))) == plain) << plain.size() << " bytes";
  }
}

TEST_P(Compression, InputThatIsCutShortYieldsNoRecords) {
  const std::string packed = pack(digits(500));
  for (std::size_t length = 0; length < packed.size(); ++length) {
    // Snappy's framing has no end marker, so its bare header is a whole, empty stream.
    const auto plain = unpack(packed.substr(0, length));
    EXPECT_TRUE(plain ? plain->empty() : code_of(plain) == ErrorCode::invalid_record) << length;
  }
}

TEST_P(Compression, ConcatenatedStreamsAreReadToTheEnd) {
  EXPECT_EQ(text_of(must(unpack(pack("first,") + pack("second")))), "first,second");
}

TEST_P(Compression, TrailingGarbageIsRefused) {
  EXPECT_EQ(code_of(unpack(pack("records") + "and garbage")), ErrorCode::invalid_record);
}

TEST_P(Compression, ABombStopsAtTheLimit) {
  EXPECT_EQ(code_of(unpack(pack(std::string(8 * mib, '\0')), 64 * kib)),
            ErrorCode::message_too_large);
}

TEST_P(Compression, TheLimitIsExact) {
  const std::string packed = pack(digits(10'000));
  EXPECT_TRUE(unpack(packed, 10'000));
  EXPECT_EQ(code_of(unpack(packed, 9'999)), ErrorCode::message_too_large);
}

TEST(Snappy, ReadsTheBareBlockThatLibrdkafkaSends) {
  EXPECT_EQ(text_of(must(decompress(Codec::snappy, as_bytes("\x03\x08xyz"), kib))), "xyz");
}

}  // namespace
}  // namespace paceline

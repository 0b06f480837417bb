#include "protocol/fields.h"
#include "tests/unit/fixtures.h"

namespace paceline {
namespace {

using namespace std::string_view_literals;

constexpr Encoding classic{.flexible = false};

template <typename Field>
std::string fault_in(std::string_view wire, Encoding encoding = {},
                     std::size_t element_limit = Reader::no_element_limit) {
  Reader in(bytes_of(wire), encoding, element_limit);
  Field field{};
  get(in, field);
  return complaint_of(in.status());
}

TEST(Reader, RefusesALengthThatRunsPastTheEnd) {
  EXPECT_THAT(fault_in<std::string>("\x00\x05shor"sv, classic), HasSubstr("past the end"));
  EXPECT_THAT(fault_in<Bytes>("\x7f\xff\xff\xffx"sv, classic), HasSubstr("past the end"));
  EXPECT_THAT(fault_in<std::vector<std::string>>("\xff\xff\xff\xff\x0f"sv),
              HasSubstr("past the end"));
}

TEST(Reader, RefusesNullOnlyWhereItIsNotAllowed) {
  EXPECT_THAT(fault_in<std::string>("\xff\xff"sv, classic), HasSubstr("null"));
  EXPECT_EQ(fault_in<std::optional<std::string>>("\xff\xff"sv, classic), "it succeeded");
}

TEST(Reader, RefusesAStringThatAnOlderVersionCouldNotEcho) {
  Writer out;
  put(out, std::string(INT16_MAX + 1, 'x'));
  EXPECT_THAT(fault_in<std::string>(text_of(std::move(out).finish().flatten())),
              HasSubstr("32767"));
}

TEST(Reader, TheElementLimitCountsNestedArraysTogether) {
  using Nested = std::vector<std::vector<std::int8_t>>;
  constexpr std::string_view two_pairs = "\x03\x03xy\x03xy";
  EXPECT_EQ(fault_in<Nested>(two_pairs, {}, 6), "it succeeded");
  EXPECT_THAT(fault_in<Nested>(two_pairs, {}, 5), HasSubstr("too many"));
}

TEST(Reader, ALongVarintIsAFaultThatSticks) {
  Reader in(bytes_of("\x80\x80\x80\x80\x80\x01\x07"));
  in.unsigned_varint();
  EXPECT_EQ(in.integer<std::int8_t>(), 0);
  EXPECT_THAT(complaint_of(in.status()), HasSubstr("five bytes"));
}

TEST(Reader, SkipsTagsThatItDoesNotKnow) {
  Reader in(bytes_of("\x02\x07\x03xyz\x08\x01q!"));
  in.skip_tagged_fields();
  EXPECT_EQ(in.integer<std::int8_t>(), '!');
}

TEST(Reader, ATaggedFieldCannotReadPastItsOwnSize) {
  Reader in(bytes_of("\x01\x07\x01xyzzy"));
  in.tagged_fields([&](std::uint32_t) { in.integer<std::int32_t>(); });
  EXPECT_FALSE(in.ok());
}

TEST(Writer, VarintsSurviveAtEveryWidth) {
  for (const std::uint32_t value : {0U, 127U, 128U, 16383U, 16384U, 1U << 28, UINT32_MAX}) {
    Writer out;
    out.unsigned_varint(value);
    Reader in(std::move(out).finish().flatten());
    EXPECT_EQ(in.unsigned_varint(), value);
    EXPECT_EQ(in.remaining(), 0);
  }
}

TEST(Writer, AFrameCountsLargeRecordsWithoutCopyingThem) {
  const Bytes records = bytes_of(std::string(10'000, 'r'));
  Writer out;
  out.begin_frame();
  out.splice(Payload{records});
  out.copy(as_bytes(std::string(1000, 't')));
  const Payload frame = std::move(out).finish();
  EXPECT_EQ(Reader(frame.flatten()).integer<std::int32_t>(), 11'000);
  EXPECT_EQ(std::get<Bytes>(frame.parts().at(1)).data(), records.data());
}

}  // namespace
}  // namespace paceline

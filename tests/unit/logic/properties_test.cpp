#include "config/properties.h"

#include "tests/unit/fixtures.h"

namespace paceline {
namespace {

TEST(PropertiesFile, AcceptsEverySeparatorThatJavaDoes) {
  EXPECT_EQ(must(parse_properties("a=1\n  b : 2\nc 3\nd\ne==x=y")),
            (Properties{{"a", "1"}, {"b", "2"}, {"c", "3"}, {"d", ""}, {"e", "=x=y"}}));
}

TEST(PropertiesFile, ACommentStartsOnlyAtTheStartOfALineAndIsNeverContinued) {
  EXPECT_EQ(must(parse_properties("# a=1 \\\nb=2 # kept\n  ! c=3\n")),
            (Properties{{"b", "2 # kept"}}));
}

TEST(PropertiesFile, AnOddBackslashContinuesTheLine) {
  EXPECT_EQ(must(parse_properties("a=1,\\\n    2,\\  \n 3\nb=c:\\\\\nd=4\\")),
            (Properties{{"a", "1,2,3"}, {"b", "c:\\"}, {"d", "4"}}));
}

TEST(PropertiesFile, AFileSavedOnWindowsReadsTheSame) {
  EXPECT_EQ(must(parse_properties("\xef\xbb\xbfx=1 \r\ny=2\\\r\n3\r\n")),
            (Properties{{"x", "1"}, {"y", "23"}}));
}

TEST(PropertiesFile, EscapesBecomeUtf8) {
  EXPECT_EQ(must(parse_properties("a\\=b=x\\ty\\u00e9\\u20ac\\ud83d\\ude00")),
            (Properties{{"a=b", "x\ty\u00e9\u20ac\U0001f600"}}));
}

TEST(PropertiesFile, TheLastOfARepeatedKeyWins) {
  EXPECT_EQ(must(parse_properties("a=1\na=2")), (Properties{{"a", "2"}}));
}

TEST(PropertiesFile, AnErrorNamesItsLine) {
  EXPECT_THAT(complaint_of(parse_properties("# note\n\na=\\u12")), HasSubstr("line 3: \\u must"));
  EXPECT_THAT(complaint_of(parse_properties({"a=1\nb\0=\0", 8})), HasSubstr("line 2: a NUL"));
}

}  // namespace
}  // namespace paceline

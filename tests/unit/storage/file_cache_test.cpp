#include "storage/file_cache.h"

#include "sim/world/sim_disk.h"
#include "tests/unit/fixtures.h"

namespace paceline {
namespace {

struct OpenFiles : testing::Test {
  static std::shared_ptr<File> use(FileCache::Slot& slot) {
    return must(slot.get(OpenMode::or_create));
  }

  sim::SimDisk disk;
  FileCache cache{disk, 2};
  FileCache::Slot a{cache, "/a"};
  FileCache::Slot b{cache, "/b"};
  FileCache::Slot c{cache, "/c"};
};

TEST_F(OpenFiles, TheLeastRecentlyUsedIsClosedToMakeRoom) {
  for (FileCache::Slot* slot : {&a, &b, &a, &c}) use(*slot);
  EXPECT_TRUE(a.if_open() && c.if_open());
  EXPECT_FALSE(b.if_open());
}

TEST_F(OpenFiles, LentFilesOverdrawTheCacheUntilTheyAreReturned) {
  std::vector lent{use(a), use(b), use(c)};
  EXPECT_TRUE(cache.overdrawn());
  lent.clear();
  FileCache::Slot d{cache, "/d"};
  use(d);
  EXPECT_FALSE(cache.overdrawn());
}

}  // namespace
}  // namespace paceline

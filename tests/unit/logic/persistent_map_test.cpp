#include "base/persistent_map.h"

#include <map>

#include "tests/unit/fixtures.h"

namespace paceline {
namespace {

std::vector<int> values_in(const PersistentMap<int, int>& map) {
  std::vector<int> values;
  map.for_each([&](int value) { values.push_back(value); });
  return values;
}

TEST(PersistentMap, AgreesWithStdMapAndLeavesOldCopiesAlone) {
  Random random{1};
  PersistentMap<int, int> map;
  std::map<int, int> model;
  std::vector<std::pair<PersistentMap<int, int>, std::map<int, int>>> copies;
  for (int step = 0; step < 5000; ++step) {
    const int key = random.between(0, 200);
    ASSERT_EQ(map.find(key) != nullptr, model.contains(key)) << "step " << step;
    if (random.one_in(2)) {
      map.set(key, model[key] = step);
    } else {
      map.erase(key);
      model.erase(key);
    }
    if (step % 50 == 0) copies.emplace_back(map, model);
  }
  for (const auto& [copy, expected] : copies) {
    std::vector<int> values;
    for (const auto& [key, value] : expected) values.push_back(value);
    ASSERT_EQ(values_in(copy), values);
    ASSERT_EQ(copy.size(), expected.size());
  }
}

TEST(PersistentMap, AVisitorThatChangesTheMapSeesItAsItWas) {
  PersistentMap<int, int> map;
  for (const int key : {1, 2, 3}) map.set(key, key);
  map.for_each([&](int value) {
    map.erase(3);
    map.set(value + 10, value + 10);
  });
  EXPECT_EQ(values_in(map), (std::vector{1, 2, 11, 12, 13}));
}

struct CountedKey {
  static inline int comparisons = 0;
  int value;
  auto operator<=>(const CountedKey& other) const {
    ++comparisons;
    return value <=> other.value;
  }
};

TEST(PersistentMap, StaysShallowWhenKeysArriveInOrder) {
  PersistentMap<CountedKey, int> map;
  for (int key = 0; key < 1024; ++key) map.set({key}, key);
  CountedKey::comparisons = 0;
  ASSERT_NE(map.find(CountedKey{1023}), nullptr);
  EXPECT_LE(CountedKey::comparisons, 15);
}

}  // namespace
}  // namespace paceline

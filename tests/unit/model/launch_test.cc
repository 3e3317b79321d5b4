#include "model/launch.h"

#include <gmock/gmock.h>

namespace weft {
namespace {

using RanksByHost = std::vector<std::vector<uint32_t>>;

// Deals the ranks out to the hosts in turn, `plane` at a time.
RanksByHost DealRanks(uint32_t hosts, uint32_t tasks, uint32_t plane) {
  RanksByHost ranks(hosts);
  for (uint32_t rank = 0; rank < tasks; ++rank) ranks[(rank / plane) % hosts].push_back(rank);
  return ranks;
}

TEST(RankPatterns, RegularDistributionsNeedOnlyAFewAtAnyWidth) {
  for (const auto& [tasks, plane, patterns] : std::to_array<std::tuple<uint32_t, uint32_t, size_t>>(
           {{4000, 4, 1}, {4000, 1, 1}, {4500, 1, 2}, {6000, 2, 1}, {5001, 2, 3}})) {
    const RanksByHost ranks = DealRanks(1000, tasks, plane);
    EXPECT_EQ(FoldRanks(ranks).size(), patterns) << tasks << " tasks in planes of " << plane;
    EXPECT_EQ(ExpandRanks(FoldRanks(ranks)), ranks);
  }
}

TEST(RankPatterns, AnArbitraryDistributionIsKeptExactly) {
  const RanksByHost ranks = {{9}, {8}, {7}, {0, 5}, {1, 3}, {2, 4}, {6}, {10, 11, 12}};
  EXPECT_EQ(ExpandRanks(FoldRanks(ranks)), ranks);
}

}  // namespace
}  // namespace weft

#include "core/memory.h"

#include <gtest/gtest.h>

#include <cstdint>

#include "core/machine.h"

namespace frieze {
namespace {

TEST(Memory, RoomToSpareNeverMakesABlockTooLarge) {
  EXPECT_EQ(WithRoom(100, 3200), size_t{3200});
  EXPECT_TRUE(CheckFitsInMemory(WithRoom(100, SIZE_MAX)).ok());
  EXPECT_EQ(WithRoom(AvailableMemory(), SIZE_MAX), AvailableMemory());
}

}  // namespace
}  // namespace frieze

#include <gtest/gtest.h>

#include <cstdlib>

TEST(ServerDeathTest, Aborts)
{
    EXPECT_DEATH(std::abort(), "");
}

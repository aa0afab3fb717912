#include "core/base/files.h"
#include "core/formats/capture_file.h"
#include "tests/support/checks.h"
#include "tests/support/live_run.h"

namespace graphtune::test {
namespace {

TEST(UserFolders, AreNeverInTheWorkingFolder)
{
    Sandbox sandbox;
    for (const char* value : {"", "relative"}) {
        for (const char* variable : {"HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME"})
            sandbox.set(variable, value);
        EXPECT_TRUE(userCacheDirectory().is_absolute());
        EXPECT_TRUE(userDataDirectory().is_absolute());
    }
}

TEST(ProtectedFiles, ACaptureIsNotReplacedUntilItsWriterIsDone)
{
    const PrivateDirectory folder;
    const auto link = folder.path() / "link";
    std::filesystem::create_symlink("capture", link);
    {
        CaptureWriter writer(folder.path() / "capture");
        writer.publish();
        EXPECT_THAT(errorOf([&] { writeFile(link, "new"); }), HasSubstr("another output"));
    }
    writeFile(link, "new");
    EXPECT_EQ(readFile(folder.path() / "capture"), "new");
}

} // namespace
} // namespace graphtune::test

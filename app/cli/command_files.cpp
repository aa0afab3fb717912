#include "app/cli/command_files.h"

#include "core/base/protected_file.h"

namespace graphtune {

std::filesystem::path ownFile(const std::string& name)
{
    const auto share = ownJobShare();
    return share && share->ranks > 1 && !name.empty() ? fileOfRank(name, share->rank) : std::filesystem::path(name);
}

void requireSafeOutputs(const Arguments& arguments)
{
    auto inputs = filesOfProgram({.command = arguments.host.empty() ? arguments.program : std::vector<std::string>(),
                                  .workingDirectory = arguments.folder});
    inputs.insert(inputs.end(), {arguments.file, arguments.recipe});
    inputs.insert(inputs.end(), arguments.files.begin(), arguments.files.end());
    inputs.insert(inputs.end(), arguments.compareWith.begin(), arguments.compareWith.end());
    const auto output = arguments.program.empty() ? std::filesystem::path(arguments.output) : ownFile(arguments.output);
    requireSafeOutputs(inputs, std::array{output, ownFile(arguments.recipeToSave)});
}

} // namespace graphtune

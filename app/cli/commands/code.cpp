#include "app/cli/json.h"
#include "app/cli/subcommand.h"
#include "core/formats/recipe_code.h"
#include "core/formats/recipe_file.h"

namespace graphtune {
namespace {

struct CodeOptions : CommonOptions {
    std::string file;
    std::string output;
};

int runCode(const CodeOptions& options)
{
    saveRecipeAsCode(readRecipe(options.file), options.output);
    if (options.json)
        printDocument(dump({{"file", options.output}}));
    return 0;
}

} // namespace

void codeCommand(Subcommand& command)
{
    auto& options = command.define<CodeOptions>("Write a recipe's edits as C++ or Python, for your own program",
                                                "graphtune code model.recipe.json -o tuned.py", runCode);
    command.input("RECIPE", options.file)->required();
    addOutput(command, options.output)->required()->description("Python if it ends in .py, or else a C++ header");
}

} // namespace graphtune

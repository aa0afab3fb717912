#include "core/formats/recipe_file.h"

#include "core/base/files.h"
#include "core/base/json_problem.h"
#include "core/base/text.h"
#include "core/formats/plain_text.h"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <charconv>
#include <utility>

namespace graphtune {
namespace {

using RecipeJson = nlohmann::ordered_json;

constexpr std::size_t maxRecipeBytes = 64 << 20;
constexpr int maxRecipeNesting = 16;

/// A misspelt key would otherwise widen a rule without a word.
void requireRecipeKeys(const RecipeJson& object, std::string_view what, std::initializer_list<std::string_view> keys)
{
    if (!object.is_object())
        throw Error("{} is not an object.", what);
    for (const auto& entry : object.items())
        if (std::ranges::count(keys, entry.key()) == 0)
            throw Error("{} has the key \"{}\". It takes {}.", what, entry.key(),
                        fmt::join(keys.begin(), keys.end(), ", "));
}

const RecipeJson& recipeList(const RecipeJson& object, const char* key)
{
    if (!object.contains(key) || !object[key].is_array())
        throw Error("\"{}\" is missing, or is not a list.", key);
    return object[key];
}

std::int64_t recipeNumber(const RecipeJson& object, const char* key)
{
    const auto text = object.contains(key) ? object[key].dump() : "0";
    const auto number = toInteger(text);
    if (!number || !std::in_range<int>(*number))
        throw Error("\"{}\" takes a whole number, not {}.", key, text);
    return *number;
}

std::optional<std::uint64_t> recipeHash(const RecipeJson& rule, const char* key)
{
    if (!rule.contains(key))
        return std::nullopt;
    const auto text = rule[key].get<std::string>();
    std::uint64_t value = 0;
    const auto* end = text.data() + text.size();
    if (const auto parsed = std::from_chars(text.data(), end, value, 16); parsed.ec != std::errc() || parsed.ptr != end)
        throw Error("\"{}\" is not a {}. Leave the key out to match by kernels alone.", text, key);
    return value;
}

RecipeEdit recipeEditFrom(const RecipeJson& json, Backend backend)
{
    requireRecipeKeys(json, "An edit", {"kernel", "nodes", "attribute", "value"});
    const auto key = json.at("attribute").get<std::string>();
    const auto kind = editKindByKey(key);
    if (!kind || !describe(*kind).isOn(backend))
        throw Error("{} kernels have no attribute \"{}\"; `graphtune attributes` lists them.", backendName(backend),
                    key);
    const auto& given = json.at("value");
    const auto value = parseValue(*kind, given.is_string() ? given.get<std::string>() : given.dump());
    if (!value)
        throw Error("{}", value.error());
    RecipeEdit edit{json.at("kernel"), {}, *kind, *value};
    for (const auto& node : json.contains("nodes") ? recipeList(json, "nodes") : RecipeJson::array()) {
        if (!node.is_number_unsigned() || node >= maxGraphNodes)
            throw Error("{} is not a node's number.", node.dump());
        edit.nodes.push_back(node);
    }
    return edit;
}

RecipeRule recipeRuleFrom(const RecipeJson& json)
{
    requireRecipeKeys(json, "A graph", {"backend", "shape", "sizes", "device", "driver", "streamPriority", "edits"});
    constexpr std::array backends{Backend::Cuda, Backend::Hip, Backend::OpenCl};
    const auto name = json.at("backend").get<std::string>();
    const auto* backend =
        std::ranges::find(backends, lowered(name), [](Backend each) { return lowered(backendName(each)); });
    if (backend == backends.end())
        throw Error("\"{}\" is not a backend. It takes CUDA, HIP or OpenCL.", name);
    RecipeRule rule{*backend,
                    recipeHash(json, "shape"),
                    recipeHash(json, "sizes"),
                    json.value("device", ""),
                    json.value("driver", ""),
                    recipeNumber(json, "streamPriority"),
                    {}};
    for (const auto& edit : recipeList(json, "edits"))
        rule.edits.push_back(recipeEditFrom(edit, *backend));
    return rule;
}

} // namespace

std::string recipeText(const Recipe& recipe)
{
    auto graphs = RecipeJson::array();
    for (const auto& rule : recipe.rules) {
        RecipeJson json{{"backend", backendName(rule.backend)}, {"device", rule.device}, {"driver", rule.driver}};
        for (const auto& [key, hash] : {std::pair("shape", rule.shape), std::pair("sizes", rule.sizes)})
            if (hash)
                json[key] = fmt::format("{:016x}", *hash);
        if (rule.streamPriority != 0)
            json["streamPriority"] = rule.streamPriority;
        json["edits"] = RecipeJson::array();
        for (const auto& edit : rule.edits) {
            auto& entry = json["edits"].emplace_back(RecipeJson{{"kernel", edit.kernel},
                                                                {"attribute", describe(edit.kind).key},
                                                                {"value", formatValue(edit.kind, edit.value)}});
            if (!edit.nodes.empty())
                entry["nodes"] = edit.nodes;
        }
        graphs.push_back(std::move(json));
    }
    return RecipeJson{{recipeVersionKey, recipeFormatVersion}, {"graphs", graphs}}.dump(
               2, ' ', false, RecipeJson::error_handler_t::replace) +
           "\n";
}

Recipe parseRecipe(std::string_view text)
try {
    const auto limitNesting = [](int depth, auto&&...) {
        if (depth > maxRecipeNesting)
            throw Error("It is nested more than {} deep.", maxRecipeNesting);
        return true;
    };
    const auto json = RecipeJson::parse(text, limitNesting, true, true);
    if (!json.is_object() || !json.contains(recipeVersionKey))
        throw Error("It is JSON, but has no \"{}\" key.", recipeVersionKey);
    if (const auto version = recipeNumber(json, recipeVersionKey); version > recipeFormatVersion)
        throw Error("It has recipe format {}, and this Graphtune reads up to format {}. Use a newer release.", version,
                    recipeFormatVersion);
    Recipe recipe;
    for (const auto& rule : recipeList(json, "graphs"))
        recipe.rules.push_back(recipeRuleFrom(rule));
    return recipe;
} catch (const RecipeJson::exception& error) {
    throw Error("It is not a recipe in UTF-8 JSON: {}.", jsonProblem(error));
}

Recipe readRecipe(const std::filesystem::path& path)
{
    const auto text = readFile(path, maxRecipeBytes + 1);
    try {
        if (text.size() > maxRecipeBytes)
            throw Error("It is larger than {}, the limit for a recipe.", formatBytes(maxRecipeBytes));
        return parseRecipe(madePlain(text).value_or(text));
    } catch (const Error& error) {
        throw Error("Cannot read the recipe {}. {}", path.string(), error.what());
    }
}

void saveRecipe(const Recipe& recipe, const std::filesystem::path& path)
{
    writeFile(path, recipeText(recipe));
}

} // namespace graphtune

#include "core/session/shell_words.h"

#include "core/base/text.h"

#include <algorithm>
#include <utility>

namespace graphtune {
namespace {

bool isAssignment(std::string_view word)
{
    const auto name = word.substr(0, word.find('='));
    return !name.empty() && name != word &&
           std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
}

std::vector<std::string> splitWords(std::string_view line, bool expandHome)
{
    std::vector<std::string> words;
    bool inWord = false;
    char quote = 0;
    const auto word = [&]() -> std::string& {
        return std::exchange(inWord, true) ? words.back() : words.emplace_back();
    };
    for (std::size_t at = 0; at < line.size(); ++at) {
        const char c = line[at];
        const char next = at + 1 < line.size() ? line[at + 1] : '\0';
        if (c == '\\' && quote != '\'' && next != '\0' && (quote == 0 || std::string_view("\"\\$`").contains(next))) {
            if (line[++at] != '\n')
                word() += next;
        } else if (quote != 0 ? c == quote : c == '"' || c == '\'') {
            word();
            quote = quote == 0 ? c : '\0';
        } else if (quote != '\'' && std::string_view(quote == 0 ? "|&;<>$`" : "$`").contains(c)) {
            throw Error("The command is not run by a shell, so {} has no meaning. Put it in single quotes, or use "
                        "sh -c '…'.",
                        c);
        } else if (quote == 0 && std::isspace(static_cast<unsigned char>(c)) != 0) {
            inWord = false;
        } else if (expandHome && !inWord && c == '~' && next == '/') {
            word() = environmentValue("HOME");
        } else {
            word() += c;
        }
    }
    if (quote != 0)
        throw Error("The command has a {} that is never closed.", quote);
    return words;
}

} // namespace

ProcessOptions parseCommandLine(std::string_view line, bool expandHome)
{
    ProcessOptions options;
    for (auto& word : splitWords(line, expandHome)) {
        if (options.command.empty() && isAssignment(word))
            options.environment[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
        else
            options.command.push_back(std::move(word));
    }
    if (options.command.empty())
        throw Error("Type the command that starts your program.");
    return options;
}

} // namespace graphtune

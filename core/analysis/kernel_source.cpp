#include "core/analysis/kernel_source.h"

#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace graphtune {
namespace {

bool isWordCharacter(char c)
{
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '$';
}

std::string withoutLineSplices(std::string_view source)
{
    std::string text;
    for (std::size_t at = 0; at < source.size(); ++at) {
        const auto next = source[at] == '\\' ? source.find_first_not_of(" \t\r", at + 1) : std::string_view::npos;
        if (next != std::string_view::npos && source[next] == '\n')
            at = next;
        else
            text += source[at] == '\r' ? '\n' : source[at];
    }
    return text;
}

/// Words and punctuation by line, without comments and literals.
std::vector<std::vector<std::string>> tokenize(std::string_view text)
{
    std::vector<std::vector<std::string>> lines(1);
    while (!text.empty()) {
        const char first = text[0];
        std::size_t length = 1;
        if (first == '\n') {
            lines.emplace_back();
        } else if (text.starts_with("//")) {
            length = text.find('\n');
        } else if (text.starts_with("/*")) {
            length = std::min(text.find("*/", 2), text.size()) + 2;
        } else if (first == '"' || first == '\'') {
            while (length < text.size() && text[length] != first && text[length] != '\n')
                length += text[length] == '\\' ? 2 : 1;
            length += length < text.size() && text[length] == first ? 1 : 0;
        } else if (std::isspace(static_cast<unsigned char>(first)) == 0) {
            if (isWordCharacter(first))
                length = std::ranges::find_if_not(text, isWordCharacter) - text.begin();
            for (const auto* pair : {"##", "<%", "%>", "%:", "??"})
                length = text.starts_with(pair) ? 2 : length;
            lines.back().emplace_back(text.substr(0, length));
        }
        text.remove_prefix(std::min(length, text.size()));
    }
    return lines;
}

/// How a possible call to a function stands among the plain words.
std::string callTo(const std::string& name)
{
    return name + "()";
}

std::set<std::string> anyMayBeCalled(std::span<const std::string> tokens)
{
    std::set<std::string> words(tokens.begin(), tokens.end());
    std::ranges::transform(tokens, std::inserter(words, words.end()), callTo);
    return words;
}

int braceBalance(const std::vector<std::string>& tokens)
{
    return static_cast<int>(std::ranges::count(tokens, "{") - std::ranges::count(tokens, "}"));
}

bool dependsOnGroup(std::string_view word)
{
    constexpr std::array whole{"local", "__local", "volatile", "printf", "asm", "__asm", "__asm__", "address_space"};
    constexpr std::array parts{"get_local_", "_local_size", "_local_id", "group_id", "num_groups",     "work_group",
                               "workgroup",  "sub_group",   "subgroup",  "barrier",  "_fence",         "atom_",
                               "atomic",     "_pipe",       "__builtin", "__spirv",  "enqueue_kernel", "to_local",
                               "__sync_",    "wait_group",  "__ockl",    "__nvvm"};
    return std::ranges::find(whole, word) != whole.end() ||
           std::ranges::any_of(parts, [&](const char* part) { return word.contains(part); });
}

} // namespace

KernelSource::KernelSource(std::string_view source, std::string_view buildOptions)
{
    if (trimmed(source).empty()) {
        m_doubt = "The program was built from a binary or linked, so its source cannot be checked.";
        return;
    }
    readOptions(buildOptions);
    Tokens code;
    int depth = 0;
    std::vector<int> depthAtConditional;
    for (const auto& line : tokenize(withoutLineSplices(source))) {
        for (const auto* spelling : {"<%", "%>", "%:", "??"})
            if (std::ranges::count(line, spelling) > 0)
                m_doubt = "The source has digraphs or trigraphs, which are not followed.";
        if (line.size() < 2 || line[0] != "#") {
            code.insert(code.end(), line.begin(), line.end());
            depth += braceBalance(line);
        } else if (line[1].starts_with("if")) {
            depthAtConditional.push_back(depth);
        } else if (line[1].starts_with("el") || line[1] == "endif") {
            m_structureUnclear |= depthAtConditional.empty() || depthAtConditional.back() != depth;
            if (line[1] == "endif" && !depthAtConditional.empty())
                depthAtConditional.pop_back();
        } else {
            readDirective(line);
        }
    }
    readDeclarations(code);
    if (m_structureUnclear || depth != 0)
        m_shared.merge(anyMayBeCalled(code));
}

void KernelSource::readOptions(std::string_view options)
{
    if (options.contains("-include") || options.contains("-imacros"))
        m_doubt = "The build options include a file, which cannot be checked.";
    std::string unquoted(options);
    // Slashes too: those of a path could start a comment.
    std::ranges::replace_if(unquoted, [](char c) { return std::string_view("\"'\n/").contains(c); }, ' ');
    const auto tokens = tokenize(unquoted).front();
    // Quoting differs between drivers, so every macro is taken to expand to all of the options.
    for (std::size_t at = 1; at < tokens.size(); ++at) {
        if (tokens[at - 1] != "-" || !tokens[at].starts_with('D'))
            continue;
        defineMacro(tokens[at] == "D" && at + 1 < tokens.size() ? tokens[at + 1] : tokens[at].substr(1), tokens);
    }
}

void KernelSource::readDirective(const Tokens& tokens)
{
    if (tokens[1].starts_with("include") || tokens[1] == "import")
        m_doubt = "The source includes a file, which cannot be checked.";
    else if (tokens[1] == "define" && tokens.size() > 2)
        defineMacro(tokens[2], tokens);
}

void KernelSource::defineMacro(const std::string& name, const Tokens& body)
{
    m_macros[name].merge(anyMayBeCalled(body));
    int depth = 0;
    for (const auto& token : body) {
        depth += token == "{" ? 1 : token == "}" ? -1 : 0;
        m_structureUnclear |= depth < 0;
    }
    m_structureUnclear |= depth != 0;
}

// OpenCL C has no function pointers, so a variable that shares a function's name does not reach that function.
KernelSource::Words KernelSource::wordsOf(std::span<const std::string> declaration) const
{
    Words words(declaration.begin(), declaration.end());
    bool macroMayCall = false;
    for (auto token = declaration.begin(); token != declaration.end(); ++token) {
        const auto next = std::find_if(token + 1, declaration.end(), [](const auto& later) { return later != ")"; });
        const bool called = next != declaration.end() && (*next == "(" || m_macros.contains(*next));
        if (called)
            words.insert(callTo(*token));
        if (const auto macro = m_macros.find(*token); macro != m_macros.end())
            macroMayCall |= called || macro->second.contains("(");
    }
    return macroMayCall ? anyMayBeCalled(declaration) : words;
}

void KernelSource::readDeclarations(const Tokens& code)
{
    Words names;
    bool shapedByMacro = false;
    int braces = 0;
    int parentheses = 0;
    std::size_t start = 0;
    for (std::size_t at = 0; at < code.size(); ++at) {
        const auto& token = code[at];
        if (braces == 0 && parentheses == 0) {
            shapedByMacro |= m_macros.contains(token);
            if (at + 1 < code.size() && code[at + 1] == "(" && token != "__attribute__")
                names.insert(token);
        }
        braces += token == "{" ? 1 : token == "}" ? -1 : 0;
        parentheses += token == "(" ? 1 : token == ")" ? -1 : 0;
        if (at + 1 < code.size() && (braces != 0 || parentheses != 0 || (token != "}" && token != ";")))
            continue;
        const auto declaration = std::span(code).subspan(start, at + 1 - start);
        const auto words = wordsOf(declaration);
        // In `int (f)(void)`, the word before the first parenthesis is not the function's name.
        const auto header = declaration.first(std::ranges::find(declaration, "{") - declaration.begin());
        const bool nameInParentheses = !std::ranges::search(header, std::array{")", "("}).empty();
        const bool isFunction = token == "}" && !names.empty();
        for (const auto& name : isFunction ? names : Words())
            m_functions[callTo(name)].insert(words.begin(), words.end());
        if (!isFunction || shapedByMacro || nameInParentheses)
            m_shared.insert(words.begin(), words.end());
        names.clear();
        shapedByMacro = false;
        start = at + 1;
    }
}

std::string KernelSource::groupSizeHazard(const std::string& kernel) const
{
    if (!m_doubt.empty())
        return m_doubt;
    const auto own = m_functions.find(callTo(kernel));
    if (own == m_functions.end())
        return "The kernel's definition was not found in the source.";
    Words reached = m_shared;
    reached.insert(own->second.begin(), own->second.end());
    std::vector<std::string> open(reached.begin(), reached.end());
    while (!open.empty()) {
        const auto word = std::move(open.back());
        open.pop_back();
        for (const auto* definitions : {&m_macros, &m_functions})
            if (const auto found = definitions->find(word); found != definitions->end())
                for (const auto& next : found->second)
                    if (reached.insert(next).second)
                        open.push_back(next);
    }
    if (const auto found = std::ranges::find_if(reached, dependsOnGroup); found != reached.end())
        return fmt::format("Its source uses {}, so its results may depend on the size.", *found);
    return reached.contains("##") ? "Its source builds names with ##, which are not followed." : "";
}

} // namespace graphtune

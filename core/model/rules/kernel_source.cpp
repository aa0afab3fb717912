#include "core/model/rules/kernel_source.h"

#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace graphtune {
namespace {

using Doubt = GroupSizeHazard::Cause;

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
            for (const auto* pair : {"##", "<%", "%>", "%:", "??", "::"})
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

bool isAmong(std::string_view word, std::initializer_list<std::string_view> words)
{
    return std::ranges::find(words, word) != words.end();
}

/// Outside comments and literals, a compiler may take any other character for a space, a letter or an end.
bool isPlainToken(const std::string& token)
{
    return token[0] > ' ' && token[0] <= '~' && !isAmong(token, {"\\", "`", "@", "<%", "%>", "%:", "??", "::"});
}

/// Why the option is in doubt; None if it is known to be harmless.
Doubt doubtAboutOption(std::string_view option)
{
    if (isAmong(option, {"-cl-fast-relaxed-math", "-cl-unsafe-math-optimizations", "-cl-mad-enable",
                         "-cl-no-signed-zeros", "-cl-finite-math-only"}))
        return Doubt::RelaxedMaths;
    if (option.starts_with("-include") || option.starts_with("-imacros"))
        return Doubt::IncludedByOption;
    const bool isHarmless =
        option.starts_with("-D") || option.starts_with("-I") ||
        isAmong(option, {"-w", "-Werror", "-g", "-cl-std=CL1.0", "-cl-std=CL1.1", "-cl-std=CL1.2", "-cl-std=CL2.0",
                         "-cl-std=CL3.0", "-cl-opt-disable", "-cl-kernel-arg-info", "-cl-single-precision-constant",
                         "-cl-denorms-are-zero", "-cl-fp32-correctly-rounded-divide-sqrt", "-cl-strict-aliasing",
                         "-cl-uniform-work-group-size"});
    return isHarmless ? Doubt::None : Doubt::UnknownOption;
}

} // namespace

Doubt groupFeatureOf(std::string_view word)
{
    struct Feature {
        Doubt cause;
        std::string_view wholeWords;
        std::string_view parts;
    };
    static constexpr std::array features{
        Feature{Doubt::GroupIds, "", "get_local_ _local_size _local_id group_id num_groups"},
        Feature{Doubt::LocalMemory, "local __local address_space", "to_local"},
        Feature{Doubt::GroupFunctions, "", "work_group workgroup sub_group subgroup wait_group"},
        Feature{Doubt::Barriers, "", "barrier _fence"},
        Feature{Doubt::Atomics, "volatile __volatile __volatile__", "atom_ atomic __sync_"},
        Feature{Doubt::SideEffects, "printf", "_pipe enqueue_kernel"},
        Feature{Doubt::CompilerExtensions, "asm __asm __asm__ _Pragma __pragma cleanup __cleanup__ alias weakref",
                "__builtin __spirv __ockl __nvvm"},
        Feature{Doubt::Cpp, "template operator", ""},
    };
    static const auto words = [] {
        std::vector<std::tuple<std::string_view, bool, Doubt>> all;
        for (const auto& [cause, wholeWords, parts] : features)
            for (const bool isWhole : {true, false})
                for (const auto text : split(isWhole ? wholeWords : parts, " "))
                    all.emplace_back(text, isWhole, cause);
        return all;
    }();
    for (const auto& [text, isWhole, cause] : words)
        if (isWhole ? word == text : word.contains(text))
            return cause;
    return Doubt::None;
}

std::string_view withoutByteOrderMark(std::string_view source)
{
    constexpr std::string_view mark = "\xEF\xBB\xBF";
    return source.substr(source.starts_with(mark) ? mark.size() : 0);
}

KernelSource::KernelSource(std::string_view source, std::string_view buildOptions)
{
    if (trimmed(source).empty()) {
        m_doubt = Doubt::NoSource;
        return;
    }
    readOptions(buildOptions);
    Tokens code;
    int depth = 0;
    std::vector<int> depthAtConditional;
    // Trigraphs can end a literal or continue a comment, so they count there too.
    if (source.contains("?\?/") || source.contains("?\?'"))
        m_doubt = Doubt::StrangeText;
    for (const auto& line : tokenize(withoutLineSplices(withoutByteOrderMark(source)))) {
        if (!std::ranges::all_of(line, isPlainToken))
            m_doubt = Doubt::StrangeText;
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
    bool isValue = false;
    for (const auto word : split(options, " \t\r\n")) {
        if (const auto doubt = doubtAboutOption(word); doubt != Doubt::None && (!isValue || word.starts_with('-')))
            m_doubt = doubt;
        isValue = isAmong(word, {"-D", "-I", "-include", "-imacros"});
    }
    // Such a value could hide the rest of its line, or of the options.
    if (options.contains('\\') || options.contains("/*"))
        m_doubt = Doubt::StrangeText;
    std::string unquoted(options);
    // Slashes too: those of a path could start a comment.
    std::ranges::replace_if(unquoted, [](char c) { return std::string_view("\"'\r\n/").contains(c); }, ' ');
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
        m_doubt = Doubt::IncludedFile;
    else if (tokens[1] == "define" && tokens.size() > 2)
        defineMacro(tokens[2], tokens);
    else if (tokens[1] == "pragma" ? tokens.size() < 3 || !isAmong(tokens[2], {"OPENCL", "unroll", "nounroll", "once"})
                                   : !isAmong(tokens[1], {"undef", "line", "error", "warning"}))
        m_doubt = Doubt::UnknownDirective;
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

GroupSizeHazard KernelSource::groupSizeHazard(const std::string& kernel) const
{
    if (m_doubt != Doubt::None)
        return {m_doubt};
    const auto own = m_functions.find(callTo(kernel));
    if (own == m_functions.end())
        return {Doubt::NoDefinition};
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
    for (const auto& word : reached)
        if (const auto feature = groupFeatureOf(word); feature != Doubt::None)
            return {feature};
    return {reached.contains("##") ? Doubt::PastedNames : Doubt::None};
}

} // namespace graphtune

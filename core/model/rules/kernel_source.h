#pragma once

#include "core/model/kind_facts.h"

#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace graphtune {

/// What a word of OpenCL C has to do with the work-group, if anything.
GroupSizeHazard::Cause groupFeatureOf(std::string_view word);

/// Compilers skip one at the very start of a source.
std::string_view withoutByteOrderMark(std::string_view source);

/// Finds out whether an OpenCL C kernel's results can depend on its work-group size.
///
/// The driver's predefined macros are not known here, so instead of preprocessing once, this follows every branch
/// of every conditional and every definition of every macro. Whatever it does not fully understand counts as "can
/// depend".
class KernelSource {
public:
    KernelSource(std::string_view source, std::string_view buildOptions);

    GroupSizeHazard groupSizeHazard(const std::string& kernel) const;

private:
    using Tokens = std::vector<std::string>;
    using Words = std::set<std::string>;

    void readOptions(std::string_view options);
    void readDirective(const Tokens& tokens);
    void defineMacro(const std::string& name, const Tokens& body);
    Words wordsOf(std::span<const std::string> declaration) const;
    void readDeclarations(const Tokens& code);

    std::map<std::string, Words> m_macros;
    std::map<std::string, Words> m_functions;
    Words m_shared; ///< Words of declarations that any kernel may depend on.
    GroupSizeHazard::Cause m_doubt = GroupSizeHazard::Cause::None;
    bool m_structureUnclear = false;
};

} // namespace graphtune

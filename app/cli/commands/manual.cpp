#include "app/cli/subcommand.h"

#include <fmt/format.h>

namespace graphtune {
namespace {

std::string roff(std::string_view text)
{
    std::string escaped = "\\&";
    for (const char c : text)
        escaped += c == '\\' ? "\\e" : c == '-' ? "\\-" : c == '\'' ? "\\(aq" : c == '\n' ? "\n\\&" : std::string(1, c);
    return escaped;
}

std::string optionEntries(const CLI::App& command)
{
    std::string text;
    for (const auto* option : command.get_options()) {
        if (option == command.get_help_ptr() || option->check_lname("json") || option->get_description().empty())
            continue;
        const bool takesValue = option->nonpositional() && option->get_expected_min() > 0;
        const auto usual = option->get_default_str();
        text += fmt::format(".TP\n\\fB{}\\fR{}\n{}{}.\n", roff(option->get_name(false, true)),
                            takesValue ? " \\fIVALUE\\fR" : "", roff(option->get_description()),
                            usual.empty() ? "" : "; " + usual + " by default");
    }
    for (const auto* optionGroup : command.get_subcommands({}))
        text += optionEntries(*optionGroup);
    return text;
}

/// From the same text as --help.
std::string manualPage(const CLI::App& program)
{
    std::string text = R"(.TH GRAPHTUNE 1 "" "Graphtune )" GRAPHTUNE_VERSION R"("
.SH NAME
graphtune \- show and tune the GPU graphs inside a running program
.SH SYNOPSIS
\fBgraphtune\fR \fICOMMAND\fR [\fIOPTIONS\fR] [\fIFILE\fR...] [\fB\-\-\fR \fIPROGRAM\fR...]
.SH DESCRIPTION
Captures, edits and times the CUDA, HIP and OpenCL graphs of a program, with no source change.
With \fB\-\-json\fR, a command prints one JSON document, and a program's own output goes to standard error.
.SH COMMANDS
)";
    for (const auto* command : program.get_subcommands([](const CLI::App* each) { return !each->get_group().empty(); }))
        text += fmt::format(".SS {}\n{}.\n{}.PP\n.nf\n{}\n.fi\n", command->get_name(), roff(command->get_description()),
                            optionEntries(*command), roff(command->get_footer()));
    return text + R"(.SH EXIT STATUS
An error exits with 2, and a regression in \fBcompare\fR with 1. A command that runs a program otherwise exits as that did.
.SH SEE ALSO
.BR graphtune-gui (1),
and the manual in \fIshare/doc/graphtune\fR.
)";
}

} // namespace

void manualCommand(Subcommand& command)
{
    const auto* program = command.parser().get_parent();
    command.define<CommonOptions>("Print the man page", "",
                                  [program](const CommonOptions&) { return printDocument(manualPage(*program)), 0; });
    command.parser().group("");
}

} // namespace graphtune

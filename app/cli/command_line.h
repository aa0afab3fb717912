#pragma once

#include <CLI/CLI.hpp>

#include <functional>

namespace graphtune {

/// Adds a command with --json and an example. `run` returns the exit status, or throws Error.
using AddCommand = std::function<CLI::App*(const char* name, const char* summary, const std::string& example,
                                           std::function<int(bool json)> run)>;

// Each of these commands has a file of its own, with its options.
void addNodesCommand(const AddCommand& add);
void addExportCommand(const AddCommand& add);
namespace explain {
void addDiffCommand(const AddCommand& add);
void addDoctorCommand(const AddCommand& add);
} // namespace explain

/// The man page, from the same text as --help.
std::string manualPage(const CLI::App& program);

} // namespace graphtune

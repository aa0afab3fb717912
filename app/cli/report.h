#pragma once

#include "core/capture/capture.h"

namespace graphtune {

enum class Style { Text, Json };

// Each returns a whole document for standard output.

std::string captureReport(const Capture& capture, bool withNodes, Style style);
std::string trialReport(const Graph& graph, const Trial& trial, Style style);
std::string attributeReport(Style style);

/// Text from files and programs, without the control characters that would drive a terminal.
std::string printable(std::string text);

/// On standard output. Throws Error.
void printDocument(const std::string& document);

/// On standard error.
void printMessage(std::string_view message);

} // namespace graphtune

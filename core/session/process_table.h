// What /proc says about running processes. One that has ended, or is another user's, has nothing to say.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace graphtune {

/// The process and its descendants.
std::vector<pid_t> familyOf(pid_t root);

/// The processes that were started with this variable.
std::vector<pid_t> processesStartedWith(const std::string& variable, const std::string& value);

/// One line for each mapping, which ends with its file's path.
std::string memoryMapOf(pid_t process);

std::vector<int> pendingSignalsOf(pid_t process);

} // namespace graphtune

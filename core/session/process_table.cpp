#include "core/session/process_table.h"

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/text.h"

#include <map>

namespace graphtune {
namespace {

std::string processFile(pid_t process, const char* name)
try {
    return readFile(fmt::format("/proc/{}/{}", process, name));
} catch (const Error&) {
    return {};
}

std::vector<pid_t> allProcesses()
{
    std::vector<pid_t> processes;
    std::error_code error;
    for (std::filesystem::directory_iterator entry("/proc", error), end; entry != end; entry.increment(error))
        if (const auto id = toInteger(entry->path().filename().native()))
            processes.push_back(static_cast<pid_t>(*id));
    return processes;
}

/// Zero if there is no such line.
std::int64_t statusNumber(pid_t process, std::string_view label, int base)
{
    const auto status = processFile(process, "status");
    for (const auto line : split(status, "\n"))
        if (line.starts_with(label))
            return toInteger(line.substr(label.size()), base).value_or(0);
    return 0;
}

} // namespace

std::vector<pid_t> familyOf(pid_t root)
{
    std::map<std::int64_t, std::vector<pid_t>> children;
    for (const pid_t process : allProcesses())
        children[statusNumber(process, "PPid:", 10)].push_back(process);
    std::vector family{root};
    for (std::size_t at = 0; at < family.size(); ++at)
        if (const auto found = children.extract(family[at]))
            family.insert(family.end(), found.mapped().begin(), found.mapped().end());
    return family;
}

std::vector<pid_t> processesStartedWith(const std::string& variable, const std::string& value)
{
    const auto entry = fmt::format("{}={}{}", variable, value, '\0');
    auto processes = allProcesses();
    std::erase_if(processes, [&](pid_t process) { return !processFile(process, "environ").contains(entry); });
    return processes;
}

std::string memoryMapOf(pid_t process)
{
    return processFile(process, "maps");
}

std::vector<int> pendingSignalsOf(pid_t process)
{
    std::vector<int> numbers;
    auto bits = statusNumber(process, "ShdPnd:", 16);
    for (int number = 1; bits > 0; ++number, bits /= 2)
        if (bits % 2 == 1)
            numbers.push_back(number);
    return numbers;
}

} // namespace graphtune

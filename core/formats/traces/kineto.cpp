#include "core/base/text.h"
#include "core/formats/traces/readers.h"

#include <simdjson.h>

#include <algorithm>
#include <cmath>

namespace graphtune {
namespace {

namespace dom = simdjson::dom;
using Member = simdjson::simdjson_result<dom::element>;

constexpr std::string_view jsonBlanks = " \t\r\n";

std::string_view fromFirstToken(std::string_view text)
{
    return text.substr(std::min(text.find_first_not_of(" \t\r\n\xEF\xBB\xBF"), text.size()));
}

std::string_view textIn(const Member& member)
{
    std::string_view text;
    return member.get(text) == simdjson::SUCCESS ? text : std::string_view();
}

std::int64_t integerIn(const Member& member, std::int64_t otherwise = Activity::unknown)
{
    std::int64_t number = 0;
    return member.get(number) == simdjson::SUCCESS ? number : toInteger(textIn(member)).value_or(otherwise);
}

/// Older traces count whole microseconds from 1970, which in nanoseconds is more than a double holds exactly.
std::int64_t nanosecondsIn(const Member& member)
{
    constexpr double latest = 4e15;
    double microseconds = 0;
    if (member.get(microseconds) != simdjson::SUCCESS || microseconds < 0 || microseconds > latest)
        return Activity::unknown;
    const double whole = std::floor(microseconds);
    return static_cast<std::int64_t>(whole) * 1000 + std::llround((microseconds - whole) * 1000);
}

void readExtents(const Member& member, std::array<std::int64_t, 3>& extents)
{
    for (std::size_t axis = 0; axis < extents.size(); ++axis)
        extents[axis] = integerIn(member.at(axis));
}

class KinetoReader {
public:
    void read(dom::element root)
    {
        dom::array list;
        if (root.get(list) == simdjson::SUCCESS || root["traceEvents"].get(list) == simdjson::SUCCESS)
            for (const auto event : list)
                readEvent(event);
        if (root["deviceProperties"].get(list) == simdjson::SUCCESS)
            for (const auto device : list)
                readDevice(device);
        if (const auto rank = integerIn(root["distributedInfo"]["rank"]); rank >= 0)
            m_trace.rank = rank;
        if (const auto version = integerIn(root["hip_runtime_version"]); version > 0)
            m_hipVersion = version / 100'000;
        if (const auto version = integerIn(root["cuda_driver_version"]); version > 0)
            m_driver = fmt::format("CUDA {}.{}", version / 1000, version % 1000 / 10);
    }

    Trace finish()
    {
        const bool isHip = m_trace.backend == Backend::Hip;
        if (m_hipVersion)
            m_driver = fmt::format("HIP {}.{}", *m_hipVersion / 100, *m_hipVersion % 100);
        for (auto& [id, device] : m_trace.devices) {
            if (isHip) {
                auto name = std::move(device.name);
                device = {};
                device.name = std::move(name);
                device.hipVersion = m_hipVersion;
            }
            device.driver = m_driver;
        }
        // ROCm's events number a GPU among all of the machine's agents, which the list of devices does not.
        const auto isLikeFirst = [&](const auto& entry) { return entry.second == m_trace.devices.begin()->second; };
        if (isHip && !m_trace.devices.empty()) {
            const auto first = m_trace.devices.begin()->second;
            const bool allAlike = std::ranges::all_of(m_trace.devices, isLikeFirst);
            m_trace.devices.clear();
            for (const auto& event : m_trace.events)
                if (allAlike)
                    m_trace.devices.try_emplace(event.device, first);
        }
        return std::move(m_trace);
    }

private:
    void readDevice(dom::element device)
    {
        const auto number = [&](const char* key) { return integerIn(device[key], 0); };
        m_trace.devices[number("id")] = tracedCudaDevice(
            std::string(textIn(device["name"])),
            {number("numSms"), number("computeMajor"), number("computeMinor"), number("warpSize"),
             number("maxThreadsPerMultiprocessor"), number("maxThreadsPerBlock"), number("regsPerMultiprocessor"),
             number("regsPerBlock"), number("sharedMemPerMultiprocessor"), number("sharedMemPerBlock"),
             number("sharedMemPerBlockOptin")});
    }

    /// The capitalized categories are those of PyTorch 1.
    void readEvent(dom::element event)
    {
        const auto category = textIn(event["cat"]);
        if (category == "kernel" || category == "Kernel")
            readActivity(event, NodeKind::Kernel);
        else if (category == "gpu_memcpy" || category == "Memcpy")
            readActivity(event, NodeKind::Memcpy);
        else if (category == "gpu_memset" || category == "Memset")
            readActivity(event, NodeKind::Memset);
        else if (category == "cuda_runtime" || category == "cuda_driver" || category == "Runtime")
            readCall(event);
    }

    void readCall(dom::element event)
    {
        const auto name = textIn(event["name"]);
        const auto correlation = name.contains("GraphLaunch") ? integerIn(event["args"]["correlation"]) : -1;
        if (correlation < 0)
            return;
        if (name.starts_with("hip"))
            m_trace.backend = Backend::Hip;
        m_trace.graphLaunches.emplace_back(0, correlation);
    }

    void readActivity(dom::element source, NodeKind kind)
    {
        const auto arguments = source["args"];
        TraceEvent event{
            {0, integerIn(arguments["correlation"])}, nanosecondsIn(source["ts"]), nanosecondsIn(source["dur"])};
        if (event.call.second < 0 || event.start < 0 || event.nanoseconds < 0)
            return;
        Activity activity{kind};
        const auto name = textIn(source["name"]);
        if (kind == NodeKind::Kernel) {
            activity.name = m_trace.addName(name);
            readExtents(arguments["grid"], activity.grid);
            readExtents(arguments["block"], activity.block);
            activity.registers = integerIn(arguments["registers per thread"]);
            activity.allShared = integerIn(arguments["shared memory"]);
        } else {
            const auto words = split(name, " ");
            activity.name = m_trace.addName(kind == NodeKind::Memcpy && words.size() > 1 ? words[1] : "");
            activity.bytes = integerIn(arguments["bytes"]);
        }
        event.activity = m_trace.addActivity(activity);
        event.stream = integerIn(arguments["stream"], 0);
        event.device = integerIn(arguments["device"], 0);
        // The exec's id is in the upper half of a node's, unless the exporter has dropped that.
        const auto node = integerIn(arguments["graph node id"]);
        event.exec = std::max(integerIn(arguments["graph id"], 0), std::int64_t{0});
        if (event.exec == 0 && node > 0)
            event.exec = node >> 32;
        if (event.exec != 0 && node >= 0)
            event.node = static_cast<std::uint32_t>(node);
        m_trace.events.push_back(event);
    }

    Trace m_trace;
    std::optional<std::int64_t> m_hipVersion;
    std::string m_driver = "unknown";
};

/// The last comma before `end` that stands between "}" and "{".
std::size_t commaBetweenObjects(std::string_view text, std::size_t end)
{
    while (end > 0 && (end = text.rfind('{', end - 1)) != std::string_view::npos && end > 2) {
        const auto comma = text.find_last_not_of(jsonBlanks, end - 1);
        if (comma != std::string_view::npos && text[comma] == ',' && trimmed(text.substr(0, comma)).ends_with('}'))
            return comma;
    }
    return std::string_view::npos;
}

/// Traces run to gigabytes, so the list of events is cut into documents that fit the processor's cache. A cut that
/// falls inside an event leaves a string or a bracket open, so the parser refuses it and another is tried.
class PieceParser {
public:
    explicit PieceParser(std::string text) : m_text(std::move(text))
    {
        m_text.erase(0, m_text.size() - fromFirstToken(m_text).size());
        if (m_text.starts_with('[')) {
            m_opening = "[";
            m_closing = "]";
        }
    }

    void readAll(InputFile& input, KinetoReader& reader, Progress& progress)
    {
        constexpr std::size_t piece = 256 << 10;
        constexpr std::size_t longest = 256 << 20;
        while (input.append(m_text, std::max(piece, m_text.size()))) {
            progress.report(input.shareRead());
            if (!takePiece(reader) && m_text.size() > longest)
                refuse();
        }
        if (!parse(m_text, reader))
            refuse();
    }

private:
    bool parse(std::string& document, KinetoReader& reader)
    {
        document.reserve(document.size() + simdjson::SIMDJSON_PADDING);
        dom::element root;
        m_error = m_parser.parse(document).get(root);
        if (m_error == simdjson::SUCCESS)
            reader.read(root);
        return m_error == simdjson::SUCCESS;
    }

    bool takePiece(KinetoReader& reader)
    {
        constexpr int tries = 4;
        auto cut = m_text.size();
        for (int tried = 0; tried < tries && (cut = commaBetweenObjects(m_text, cut)) != std::string::npos; ++tried) {
            const auto rest = m_text.substr(cut);
            m_text.replace(cut, rest.size(), m_closing);
            if (parse(m_text, reader)) {
                m_offset += cut + 1 - m_opening.size();
                m_text.assign(m_opening).append(rest, 1);
                return true;
            }
            m_text.replace(cut, m_closing.size(), rest);
        }
        return false;
    }

    [[noreturn]] void refuse() const
    {
        const bool isOpen = m_error == simdjson::TAPE_ERROR || m_error == simdjson::UNCLOSED_STRING;
        throw Error("It is a profiler's trace, but {}not valid JSON{}. {}", isOpen ? "it is cut short or " : "",
                    m_offset > 0 ? " after its first " + formatBytes(m_offset) : "", simdjson::error_message(m_error));
    }

    std::string m_text;
    std::string_view m_opening = R"({"traceEvents":[)";
    std::string_view m_closing = "]}";
    std::size_t m_offset = 0;
    dom::parser m_parser;
    simdjson::error_code m_error = simdjson::SUCCESS;
};

} // namespace

bool startsProfilerTrace(std::string_view text)
{
    text = fromFirstToken(text);
    return text.starts_with('{')
               ? text.contains("\"traceEvents\"")
               : text.starts_with('[') && fromFirstToken(text.substr(1)).starts_with('{') && text.contains("\"ph\"");
}

Trace readProfilerTrace(std::string text, InputFile& input, Progress& progress)
{
    KinetoReader reader;
    PieceParser(std::move(text)).readAll(input, reader, progress);
    return reader.finish();
}

} // namespace graphtune

// rocm-smi --showtopo and --shownodesbw, and amd-smi topology as text and in both of its JSON schemas.

#include "core/base/text.h"
#include "core/topology/sources/embedded_json.h"
#include "core/topology/sources/readers.h"

namespace graphtune {
namespace {

constexpr double weightPerHop = 15;

/// `subject` is a table's title or a JSON key.
void readAmdCell(Connection& connection, std::string_view subject, std::string_view cell)
{
    const auto about = lowered(subject);
    const auto text = lowered(cell);
    const auto number = leadingNumber(cell);
    if (about.contains("access") || about.contains("status")) {
        if (text == "enabled" || text == "true" || text == "disabled" || text == "false")
            connection.metrics[Metric::Access] = text == "enabled" || text == "true" ? 1 : 0;
    } else if (about.contains("type")) {
        connection.kind = text == "xgmi" ? LinkKind::Xgmi : text == "pcie" ? LinkKind::Pcie : LinkKind::Unknown;
    } else if (about.contains("weight") && number) {
        connection.metrics[Metric::Weight] = *number;
    } else if (about.contains("hops") && number) {
        connection.metrics[Metric::Hops] = *number;
    } else if (const auto range = split(cell, "-"); range.size() == 2 && number && leadingNumber(range[1])) {
        // One link's bandwidth, then that of all links, in MB/s.
        const double all = leadingNumber(range[1]).value_or(0);
        connection.metrics[Metric::Nominal] = all / 1000;
        if (*number > 0)
            connection.metrics[Metric::Links] = all / *number;
    }
}

/// These tools call a pair XGMI, at one hop, also where its traffic passes through other GPUs.
Topology keepDirectLinksOnly(Topology topology)
{
    for (auto& [pair, connection] : topology.connections) {
        auto& metrics = connection.metrics;
        const auto bandwidth = valueOf(metrics, Metric::Nominal);
        const auto weight = valueOf(metrics, Metric::Weight);
        if (connection.kind == LinkKind::Unknown && bandwidth > 0)
            connection.kind = LinkKind::Xgmi;
        if (connection.kind == LinkKind::Xgmi && (bandwidth ? bandwidth == 0 : weight >= 2 * weightPerHop)) {
            connection.kind = LinkKind::Unknown;
            metrics[Metric::Links] = 0;
            metrics.erase(Metric::Hops);
            if (weight)
                metrics[Metric::Hops] = std::round(*weight / weightPerHop);
        }
        if (connection.kind == LinkKind::Xgmi && !bandwidth && !weight)
            topology.note(Cause::XgmiMayBeIndirect);
        if (bandwidth == 0) {
            metrics[Metric::Links] = 0;
            metrics.erase(Metric::Nominal);
        }
    }
    return topology;
}

bool isAddress(std::string_view word)
{
    return word.contains('.') && !canonicalAddress(word).empty();
}

bool isHeader(const Report& report, std::size_t line)
{
    const auto& words = report.words[line];
    if (line == 0)
        return false;
    if (std::ranges::all_of(words, isAddress))
        return report.lines[line - 1].contains("TABLE");
    const auto title = lowered(report.lines[line - 1]);
    return std::ranges::all_of(words, [](auto word) { return isNumbered(word, "GPU"); }) && title.contains("==") &&
           (title.contains("two gpus") || title.contains("bandwidth"));
}

void readNumaLine(const Words& words, Topology& topology)
{
    const auto gpu = toInteger(split(words[0], "GPU[]:").empty() ? "" : split(words[0], "GPU[]:")[0]);
    if (const auto index = toInteger(words.back()); gpu >= 0 && gpu < std::ssize(topology.gpus) && index >= 0)
        topology.gpus[*gpu].place.numa = topology.numaNodeFor({*index, {}, {}, {}});
}

std::string textOf(const nlohmann::json& value)
{
    return value.is_string() ? value.get<std::string>() : value.is_primitive() ? value.dump() : "";
}

} // namespace

std::optional<Topology> readAmdTables(const Report& report)
{
    Topology topology;
    for (std::size_t line = 0; line < report.lines.size(); ++line) {
        const auto& words = report.words[line];
        if (words[0].starts_with("GPU[") && report.lines[line].contains("Numa Node"))
            readNumaLine(words, topology);
        if (!isHeader(report, line))
            continue;
        requireGpus(topology, words.size(), Vendor::Amd);
        if (words.size() < topology.gpus.size())
            throw Error("The table is cut short, in its headings.");
        const auto table = readTable(report, line, words, words);
        topology.sources = {isAddress(words[0]) ? "amd-smi" : "rocm-smi"};
        for (std::size_t gpu = 0; gpu < words.size() && isAddress(words[0]); ++gpu)
            topology.gpus[gpu].place.address = canonicalAddress(words[gpu]);
        forEachPairCell(topology, table, words.size(),
                        [&](Connection& connection, auto cell) { readAmdCell(connection, table.title, cell); });
    }
    if (topology.gpus.empty())
        return std::nullopt;
    if (report.contains("ROCm System Management") && !report.contains("End of ROCm SMI"))
        topology.note(Cause::RocmSmiCut);
    return keepDirectLinksOnly(std::move(topology));
}

std::optional<Topology> readAmdJson(const Report& report)
{
    const auto firstKey = report.text.find("\"gpu\"");
    if (firstKey == std::string_view::npos ||
        !(report.contains("\"link") || report.contains("\"weight\"") || report.contains("\"hops\"")))
        return std::nullopt;
    Topology topology;
    topology.sources = {"amd-smi"};
    const auto gpuAt = [&](std::size_t index) -> Gpu& {
        requireGpus(topology, std::min(index, maxTopologyGpus) + 1, Vendor::Amd);
        return topology.gpus[index];
    };
    readEmbeddedJson(report.text, report.text.rfind('[', firstKey), [&](const nlohmann::json& list) {
        for (const auto& entry : list) {
            const auto from = entry.at("gpu").get<std::size_t>();
            const auto read = [&](std::size_t to, const std::string& subject, const nlohmann::json& value) {
                gpuAt(to);
                if (from != to)
                    readAmdCell(topology.connections[{from, to}], subject, textOf(value));
            };
            gpuAt(from).place.address = canonicalAddress(entry.value("bdf", ""));
            for (const auto& [subject, values] : entry.items()) {
                for (const auto& [key, value] : values.items()) {
                    if (subject == "links")
                        for (const auto& [field, text] : value.items())
                            read(value.at("gpu").get<std::size_t>(), field, text);
                    else if (isNumbered(key, "gpu_"))
                        read(toInteger(key.substr(4)).value_or(0), subject, value);
                }
            }
        }
    });
    return keepDirectLinksOnly(std::move(topology));
}

} // namespace graphtune

// nvbandwidth, as text or JSON. Only its copy-engine tests of single pairs, and its latencies, are used.

#include "core/base/text.h"
#include "core/topology/sources/embedded_json.h"
#include "core/topology/sources/readers.h"

namespace graphtune {
namespace {

using Matrix = std::vector<std::vector<std::optional<double>>>;

class NvbandwidthReader {
public:
    NvbandwidthReader() { topology.sources = {"nvbandwidth"}; }

    /// "0: NVIDIA H100 (00000000:0c:00)", perhaps with more after it.
    void addDevice(std::string_view text)
    {
        const auto colon = text.find(':');
        const auto ordinal = toInteger(text.substr(0, colon));
        if (!(ordinal >= 0) || colon == std::string_view::npos)
            return;
        requireGpus(topology, *ordinal + 1, Vendor::Nvidia);
        auto& gpu = topology.gpus[*ordinal];
        const auto parts = split(text.substr(colon + 1), "()");
        gpu.name = parts.empty() ? "" : parts[0];
        for (const auto part : parts)
            if (const auto address = canonicalAddress(part); !address.empty())
                gpu.place.address = address;
        if (!gpu.place.address.empty())
            gpu.index.reset();
    }

    void addWaived(std::string_view test)
    {
        if (test.starts_with("device_to_device"))
            topology.note(Cause::TestsWaived);
    }

    void addMatrix(std::string_view test, std::string_view heading, const Matrix& matrix)
    {
        const bool isLatency = heading.contains("latency");
        if (test.contains("all_") || test.contains("_all") || !(isLatency || heading.contains("memcpy CE")))
            return;
        for (std::size_t row = 0; row < matrix.size(); ++row) {
            requireGpus(topology, std::max(matrix[row].size(), heading.contains("GPU(row)") ? matrix.size() : 0),
                        Vendor::Nvidia);
            for (std::size_t column = 0; column < matrix[row].size(); ++column) {
                const auto& cell = matrix[row][column];
                const double value = cell.value_or(0) / (isLatency ? 1000 : 1);
                if (cell && heading.contains("CPU(row)"))
                    addHostValue(heading, topology.gpus[column].host, column, value);
                else if (cell && heading.contains("GPU(row)") && row != column)
                    addPairValue(heading, {row, column}, value);
            }
        }
    }

    Topology topology;

private:
    void addHostValue(std::string_view heading, Metrics& host, std::size_t gpu, double value)
    {
        if (heading.contains("latency")) {
            host[Metric::HostReadLatency] = value;
        } else if (!heading.contains("<->")) {
            host[heading.contains("->") ? Metric::FromHost : Metric::ToHost] = value;
        } else if (const auto [first, isNew] = m_oneOfBothWays.try_emplace(gpu, value); !isNew) {
            // Each of the two tests reports one direction while the other is busy too.
            host[Metric::HostBothWays] = first->second + value;
        }
    }

    void addPairValue(std::string_view heading, GpuPair pair, double value)
    {
        if (heading.contains("latency"))
            topology.connections[pair].metrics[Metric::ReadLatency] = value;
        else if (heading.contains("Total"))
            topology.connections[pair].metrics[Metric::BothWays] = value;
        else if (!heading.contains("<->"))
            topology.connections[heading.contains("->") ? pair : pair.reversed()].metrics[Metric::OneWay] = value;
    }

    std::map<std::size_t, double> m_oneOfBothWays;
};

void readJson(const nlohmann::json& root, NvbandwidthReader& reader)
{
    const auto& run = root.at("nvbandwidth");
    for (const auto& device : run.value("GPU Device list", nlohmann::json::array()))
        reader.addDevice(device.get<std::string>());
    for (const auto& test : run.at("testcases")) {
        const auto name = test.value("name", "");
        if (test.value("status", "") == "Waived")
            reader.addWaived(name);
        if (!test.contains("bandwidth_matrix"))
            continue;
        Matrix matrix;
        for (const auto& row : test.at("bandwidth_matrix")) {
            auto& values = matrix.emplace_back();
            for (const auto& cell : row)
                values.push_back(cell.is_number() ? cell.get<double>() : leadingNumber(cell.get<std::string>()));
        }
        reader.addMatrix(name, test.value("bandwidth_description", ""), matrix);
    }
}

void readText(const Report& report, NvbandwidthReader& reader)
{
    std::string_view test;
    bool awaitsSum = false;
    for (std::size_t line = 0; line < report.lines.size(); ++line) {
        const auto& words = report.words[line];
        const auto text = report.lines[line];
        if (words.size() > 2 && words[0] == "Device")
            reader.addDevice(text.substr(words[0].size()));
        else if (words.size() > 1 && words[0] == "Running")
            test = words[1];
        else if (words[0] == "Waived:" || words[0] == "Waiving")
            reader.addWaived(words.size() > 1 ? words[1] : test);
        awaitsSum &= words[0] != "SUM";
        if (!text.contains("(row)") || !text.contains("(column)"))
            continue;
        awaitsSum = true;
        if (line + 1 == report.lines.size())
            throw Error("The table is cut short: it has only its title.");
        const auto& columns = report.words[line + 1];
        Matrix matrix;
        for (const auto& row : readTable(report, line + 1, columns,
                                         text.contains("CPU(row)") || test.contains("all") ? Words{"0"} : columns)
                                   .rows)
            std::ranges::transform(row, std::back_inserter(matrix.emplace_back()), leadingNumber);
        reader.addMatrix(test, text, matrix);
    }
    if (awaitsSum)
        reader.topology.note(Cause::NvbandwidthCut);
}

} // namespace

std::optional<Topology> readNvbandwidth(const Report& report)
{
    NvbandwidthReader reader;
    if (const auto key = report.text.find("\"nvbandwidth\""); key != std::string_view::npos)
        readEmbeddedJson(report.text, report.text.rfind('{', key),
                         [&](const nlohmann::json& root) { readJson(root, reader); });
    else if (report.contains("GPU(column)"))
        readText(report, reader);
    return reader.topology.gpus.empty() ? std::nullopt : std::optional(reader.topology);
}

} // namespace graphtune

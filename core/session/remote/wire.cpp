#include "core/session/remote/wire.h"

#include "core/base/text.h"
#include "core/record/fields.h"

namespace graphtune::schema {

constexpr auto tagsOf(const RemoteJob*)
{
    return std::array{"run", "survey", "probe"};
}
constexpr auto tagsOf(const Request*)
{
    return std::array{"apply", "revert", "trace", "signal", "stop"};
}

#define FIELD(member) visit(#member, value.member)

void fields(Is<RunJob> auto& value, auto visit)
{
    FIELD(command), FIELD(folder), FIELD(environment), FIELD(settings), FIELD(expectedComputeUnits),
        FIELD(withTopology);
}
void fields(Is<SurveyJob> auto& value, auto visit)
{
    FIELD(measure), FIELD(patienceSeconds);
}
void fields(Is<ProbeJob> auto& value, auto visit)
{
    FIELD(arguments), FIELD(patienceSeconds);
}
void fields(Is<SignalRequest> auto& value, auto visit)
{
    FIELD(number);
}
void fields(Is<StopRequest> auto& /*value*/, auto /*visit*/) {}
void fields(Is<RemoteNews> auto& value, auto visit)
{
    FIELD(output), FIELD(problems), FIELD(progress), FIELD(result);
}

#undef FIELD

} // namespace graphtune::schema

// After the fields above, which it has to see.
#include "core/record/codec.h"

#include <fmt/ranges.h>

namespace graphtune {

std::string toWire(std::string_view bytes)
{
    return fmt::format("{:02x}",
                       fmt::join(std::span(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size()), ""));
}

std::string fromWire(std::string_view hex)
{
    std::string bytes;
    for (std::size_t at = 0; at + 1 < hex.size(); at += 2)
        bytes += static_cast<char>(toInteger(hex.substr(at, 2), 16).value_or('?'));
    return bytes;
}

std::string encodeJob(const RemoteJob& job)
{
    return codec::encodeAny(job);
}
std::string encodeRequest(const Request& request)
{
    return codec::encodeAny(request);
}
RemoteJob decodeJob(std::string_view line)
{
    return codec::decodeAny<RemoteJob>(line);
}
Request decodeRequest(std::string_view line)
{
    return codec::decodeAny<Request>(line);
}

// Records follow the rest as they are stored, after tabs, which no encoding holds.
std::string encodeNews(const RemoteNews& news)
{
    auto line = codec::encodeAny(news);
    for (const auto& record : news.records)
        line.append("\t").append(encode(record));
    return line;
}

RemoteNews decodeNews(std::string_view line)
{
    const auto parts = split(line, "\t");
    auto news = codec::decodeAny<RemoteNews>(parts.empty() ? "{}" : parts[0]);
    for (std::size_t at = 1; at < parts.size(); ++at)
        news.records.push_back(decodeRecord(parts[at]));
    if (news.result)
        requireWellFormed(news.result->topology);
    return news;
}

} // namespace graphtune

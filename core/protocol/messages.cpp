#include "core/protocol/messages.h"

#include <nlohmann/json.hpp>

namespace graphtune {
namespace {

using Json = nlohmann::json;

// Enums are stored by these names, so reordering an enum is harmless as long as its list follows.
constexpr auto namesOf(Backend)
{
    return std::array{"cuda", "opencl"};
}
constexpr auto namesOf(EdgeKind)
{
    return std::array{"full", "programmatic", "launch-completion"};
}
constexpr auto namesOf(Route)
{
    return std::array{"not-applied", "in-place", "afresh"};
}
constexpr auto namesOf(Check)
{
    return std::array{"unconfirmed", "confirmed", "no-effect"};
}
constexpr auto namesOf(Reach)
{
    return std::array{"unknown", "seen", "missed"};
}
constexpr auto namesOf(NodeKind)
{
    return std::array{"unknown",  "kernel",       "memcpy",       "memset",           "host",           "child-graph",
                      "empty",    "event-wait",   "event-record", "semaphore-signal", "semaphore-wait", "mem-alloc",
                      "mem-free", "batch-mem-op", "conditional",  "barrier"};
}

constexpr auto tagsOf(const Record*)
{
    return std::array{"program", "ended", "graph", "locked", "launches", "trial", "trial-ended"};
}
constexpr auto tagsOf(const Command*)
{
    return std::array{"apply", "revert"};
}

template <typename T, typename Struct>
concept Is = std::same_as<std::remove_const_t<T>, Struct>;

// Each struct lists its fields once, for writing and for reading. The key is the member's name.
#define FIELD(member) visit(#member, value.member)

void fields(Is<KernelFacts> auto& value, auto visit)
{
    FIELD(grid), FIELD(block), FIELD(dynamicSharedBytes), FIELD(staticSharedBytes), FIELD(registers);
    FIELD(maxGroupSize), FIELD(requiredGroup), FIELD(maxResidentBlocks), FIELD(deviceUpdatable), FIELD(groupSizeHazard);
}
void fields(Is<Field> auto& value, auto visit)
{
    FIELD(name), FIELD(text);
}
void fields(Is<Node> auto& value, auto visit)
{
    FIELD(kind), FIELD(name), FIELD(detail), FIELD(parent), FIELD(body), FIELD(kernel), FIELD(attributes),
        FIELD(fields);
}
void fields(Is<Edge> auto& value, auto visit)
{
    FIELD(from), FIELD(to), FIELD(kind);
}
void fields(Is<Device> auto& value, auto visit)
{
    FIELD(name), FIELD(driver), FIELD(address), FIELD(leastPriority), FIELD(greatestPriority), FIELD(maxWindowBytes);
    FIELD(syncDomains), FIELD(carveout), FIELD(clusters), FIELD(cooperative), FIELD(updatesInPlace),
        FIELD(maxWorkItems);
}
void fields(Is<Graph> auto& value, auto visit)
{
    FIELD(backend), FIELD(name), FIELD(nodes), FIELD(edges), FIELD(flags), FIELD(device);
}
void fields(Is<EditKey> auto& value, auto visit)
{
    FIELD(node), FIELD(attribute);
}
void fields(Is<UpdateResult> auto& value, auto visit)
{
    FIELD(code), FIELD(errorNode);
}
void fields(Is<Outcome> auto& value, auto visit)
{
    FIELD(result), FIELD(resultNote), FIELD(route), FIELD(routeNote), FIELD(check), FIELD(checkNote), FIELD(predicted);
}
void fields(Is<AttributeCalibration> auto& value, auto visit)
{
    FIELD(updateResult), FIELD(byUpdate), FIELD(afresh), FIELD(note);
}
void fields(Is<Calibration> auto& value, auto visit)
{
    FIELD(attributes), FIELD(failure);
}
void fields(Is<Schedule> auto& value, auto visit)
{
    FIELD(seed), FIELD(blockLength);
}
void fields(Is<ProgramStarted> auto& value, auto visit)
{
    FIELD(name);
}
void fields(Is<ProgramEnded> auto& value, auto visit)
{
    FIELD(exitCode), FIELD(signal), FIELD(stopped);
}
void fields(Is<GraphAdded> auto& value, auto visit)
{
    FIELD(graph), FIELD(content);
}
void fields(Is<GraphLocked> auto& value, auto visit)
{
    FIELD(graph), FIELD(reason);
}
void fields(Is<Launches> auto& value, auto visit)
{
    FIELD(graph), FIELD(total), FIELD(samples);
}
void fields(Is<TrialStarted> auto& value, auto visit)
{
    FIELD(graph), FIELD(trial), FIELD(edits), FIELD(outcome), FIELD(schedule), FIELD(launch);
}
void fields(Is<TrialEnded> auto& value, auto visit)
{
    FIELD(graph), FIELD(trial), FIELD(launch), FIELD(reason);
}
void fields(Is<ApplyCommand> auto& value, auto visit)
{
    FIELD(graph), FIELD(trial), FIELD(edits), FIELD(seed), FIELD(calibration);
}
void fields(Is<RevertCommand> auto& value, auto visit)
{
    FIELD(graph);
}

#undef FIELD

template <typename T, template <typename...> typename Template>
constexpr bool isA = false;
template <template <typename...> typename Template, typename... Args>
constexpr bool isA<Template<Args...>, Template> = true;

template <typename T>
bool isBlank(const T& value)
{
    if constexpr (isA<T, std::optional> || std::same_as<T, bool>)
        return !value;
    else if constexpr (requires { value.empty(); })
        return value.empty();
    else
        return false;
}

template <typename T>
Json write(const T& value)
{
    if constexpr (std::is_arithmetic_v<T> || std::same_as<T, std::string>) {
        return value;
    } else if constexpr (std::same_as<T, Attribute>) {
        return describe(value).key;
    } else if constexpr (std::is_enum_v<T>) {
        return namesOf(value).at(static_cast<std::size_t>(value));
    } else if constexpr (std::same_as<T, Sample>) {
        return {value.launch, value.nanoseconds, value.trial, value.arm == Arm::Variant ? 1 : 0, value.counted ? 1 : 0};
    } else if constexpr (isA<T, std::optional> || isA<T, std::shared_ptr>) {
        return value ? write(*value) : Json();
    } else if constexpr (isA<T, std::pair>) {
        return Json::array({write(value.first), write(value.second)});
    } else if constexpr (isA<T, std::vector> || isA<T, std::map>) {
        auto array = Json::array();
        for (const auto& element : value)
            array.push_back(write(element));
        return array;
    } else if constexpr (isA<T, std::variant>) {
        auto object = std::visit([](const auto& alternative) { return write(alternative); }, value);
        object["type"] = tagsOf(&value).at(value.index());
        return object;
    } else {
        // Blank members are left out, and read back as the struct's defaults.
        auto object = Json::object();
        fields(value, [&](const char* key, const auto& member) {
            if (!isBlank(member))
                object[key] = write(member);
        });
        return object;
    }
}

std::size_t positionOf(const Json& name, std::span<const char* const> names)
{
    const auto found = std::ranges::find(names, name.get<std::string>());
    if (found == names.end())
        throw Error("{} is not a known value.", name.dump());
    return found - names.begin();
}

template <typename T>
void read(const Json& json, T& value)
{
    if constexpr (std::is_arithmetic_v<T> || std::same_as<T, std::string>) {
        json.get_to(value);
    } else if constexpr (std::same_as<T, Attribute>) {
        const auto attribute = attributeByKey(json.get<std::string>());
        if (!attribute)
            throw Error("{} is not a known attribute.", json.dump());
        value = *attribute;
    } else if constexpr (std::is_enum_v<T>) {
        value = static_cast<T>(positionOf(json, namesOf(value)));
    } else if constexpr (std::same_as<T, Sample>) {
        value = {json.at(0), json.at(1), json.at(2), json.at(3) == 1 ? Arm::Variant : Arm::Original, json.at(4) == 1};
    } else if constexpr (isA<T, std::optional>) {
        read(json, value.emplace());
    } else if constexpr (isA<T, std::shared_ptr>) {
        auto content = std::make_shared<std::remove_const_t<typename T::element_type>>();
        read(json, *content);
        value = std::move(content);
    } else if constexpr (isA<T, std::vector>) {
        value.reserve(json.size());
        for (const auto& element : json)
            read(element, value.emplace_back());
    } else if constexpr (isA<T, std::map>) {
        for (const auto& entry : json) {
            typename T::key_type key{};
            read(entry.at(0), key);
            read(entry.at(1), value[key]);
        }
    } else if constexpr (isA<T, std::variant>) {
        const auto wanted = positionOf(json.at("type"), tagsOf(&value));
        [&]<std::size_t... Index>(std::index_sequence<Index...>) {
            ((Index == wanted ? read(json, value.template emplace<Index>()) : void()), ...);
        }(std::make_index_sequence<std::variant_size_v<T>>());
    } else {
        fields(value, [&](const char* key, auto& member) {
            if (const auto found = json.find(key); found != json.end())
                read(*found, member);
        });
    }
}

template <typename T>
std::string encodeAny(const T& value)
{
    return write(value).dump(-1, ' ', false, Json::error_handler_t::replace);
}

template <typename T>
T decodeAny(std::string_view text)
{
    try {
        T value;
        read(Json::parse(text), value);
        return value;
    } catch (const Json::exception& error) {
        throw Error("A record cannot be read: {}", error.what());
    }
}

} // namespace

std::string encode(const Record& record)
{
    return encodeAny(record);
}
std::string encode(const Command& command)
{
    return encodeAny(command);
}
std::string encode(const Calibration& calibration)
{
    return encodeAny(calibration);
}
Command decodeCommand(std::string_view text)
{
    return decodeAny<Command>(text);
}
Calibration decodeCalibration(std::string_view text)
{
    return decodeAny<Calibration>(text);
}

Record decodeRecord(std::string_view text)
{
    auto record = decodeAny<Record>(text);
    if (const auto* added = std::get_if<GraphAdded>(&record)) {
        if (!added->content)
            throw Error("A graph's record holds no graph.");
        requireWellFormed(*added->content);
    }
    return record;
}

} // namespace graphtune

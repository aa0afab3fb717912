#include "core/record/older_nodes.h"

#include "core/base/text.h"
#include "core/model/listed_fields.h"
#include "core/model/rules/kernel_source.h"
#include "core/record/codec.h"

#include <algorithm>
#include <cmath>

namespace graphtune {
namespace {

/// The whole numbers in a text such as "graph 2, node 5" or "8x4x1 pixels".
Value wholeNumbersIn(std::string_view text)
{
    Value numbers;
    for (const auto word : split(text, " ,x"))
        if (const auto number = toInteger(word))
            numbers.push_back(*number);
    return numbers;
}

/// The sizes in a text, such as "1.5 KiB". Only those under a KiB were written exactly.
std::vector<ByteCount> olderSizesIn(std::string_view text)
{
    constexpr std::array<std::string_view, 4> units{"B", "KiB", "MiB", "GiB"};
    constexpr double largest = 0x1p62;
    std::vector<ByteCount> sizes;
    const auto words = split(text, " ");
    for (std::size_t at = 1; at < words.size(); ++at) {
        const auto power = static_cast<int>(std::ranges::find(units, words[at]) - units.begin());
        const auto amount = leadingNumber(words[at - 1]).value_or(-1);
        if (power == std::ssize(units) || amount < 0)
            continue;
        const std::uint64_t count = std::llround(std::min(std::ldexp(amount, 10 * power), largest));
        // "1024 KiB" was a little less than a MiB.
        sizes.push_back({amount == 1024 ? count - 1 : count, power > 0});
    }
    return sizes;
}

GroupSizeHazard olderHazard(std::string_view sentence)
{
    using enum GroupSizeHazard::Cause;
    static constexpr std::pair<std::string_view, GroupSizeHazard::Cause> phrases[]{
        {"group ids", GroupIds},
        {"local memory", LocalMemory},
        {"sub-group", GroupFunctions},
        {"barriers", Barriers},
        {"atomics", Atomics},
        {"printf", SideEffects},
        {"own extensions", CompilerExtensions},
        {"C++", Cpp},
        {"from a binary", NoSource},
        {"definition", NoDefinition},
        {"spellings", StrangeText},
        {"##", PastedNames},
        {"includes a file", IncludedFile},
        {"directive", UnknownDirective},
        {"relaxed maths", RelaxedMaths},
        {"options include", IncludedByOption},
        {"an option", UnknownOption},
        {"several queues", SeveralQueues},
        {"copies at most", TooMuchMemory},
        {"shared virtual", SharedVirtualMemory},
        {"an extension", ForeignMemory},
        {"an image", AliasedImage}};
    GroupSizeHazard hazard{sentence.empty() ? None : Undescribed};
    for (const auto& [phrase, cause] : phrases)
        if (sentence.contains(phrase))
            hazard.cause = cause;
    // Format 1 quoted the word that was found: "Its source uses atomic_add, so ...".
    if (const auto words = split(sentence, " ,"); hazard.cause == Undescribed && words.size() > 3 && words[2] == "uses")
        hazard.cause = groupFeatureOf(words[3]) == None ? CompilerExtensions : groupFeatureOf(words[3]);
    if (const auto sizes = olderSizesIn(sentence); sizes.size() == 2)
        hazard.bytesAndLimit = {sizes[0].count, sizes[1].count};
    return hazard;
}

void readOlderFields(const nlohmann::json& fields, Node& node)
{
    for (const auto& entry : fields) {
        ListedField field;
        codec::fromJson(entry, field);
        if (field.name == "Shared bytes")
            node.kernel.summedSharedBytes = toInteger(field.text);
        else if (field.name == "Global offset")
            node.kernel.globalOffset = wholeNumbersIn(field.text);
        else if (field.name != "Source node")
            node.fields.push_back(std::move(field));
        else if (const auto ids = wholeNumbersIn(field.text); ids.size() == 2)
            node.source = {static_cast<std::uint32_t>(ids[0]), static_cast<std::uint32_t>(ids[1])};
    }
    markIdentifiers(node);
    readFactsFromFields(node);
}

/// The detail's size is rounded, so it counts only where the fields gave none.
void readOlderDetail(const std::string& detail, Node& node)
{
    const auto sizes = olderSizesIn(detail);
    const auto size = sizes.empty() ? std::nullopt : std::optional(sizes[0]);
    const auto numbers = wholeNumbersIn(detail);
    if (detail.ends_with(" pixels")) {
        node.facts = ImageFacts{numbers};
    } else if (auto* copy = std::get_if<CopyFacts>(&node.facts)) {
        const auto firstWord = detail.substr(0, detail.find(' '));
        auto whole = copyGoing(leadingNumber(firstWord) ? "" : firstWord);
        whole.bytes = copy->bytes ? copy->bytes : size;
        whole.extent = copy->extent;
        *copy = std::move(whole);
    } else if (auto* fill = std::get_if<FillFacts>(&node.facts)) {
        fill->bytes = fill->bytes ? fill->bytes : size;
    } else if (node.kind == NodeKind::MemAlloc) {
        if (size && !std::holds_alternative<AllocationFacts>(node.facts))
            node.facts = AllocationFacts{*size};
    } else if (node.kind == NodeKind::BatchMemOp && numbers.size() == 1) {
        node.facts = BatchFacts{numbers[0]};
    } else if (node.kind == NodeKind::ChildGraph && !detail.empty()) {
        node.facts = ChildGraphFacts{detail};
    } else {
        node.facts = detail == "bodies unknown" ? ConditionalFacts() : conditionalOfType(detail);
    }
}

} // namespace

bool readOlderForm(const nlohmann::json& json, Node& node)
{
    const auto kernel = json.find("kernel");
    const bool hasHazard = kernel != json.end() && kernel->contains("groupSizeHazard");
    if (!hasHazard && !json.contains("detail") && !json.contains("fields") && !json.contains("peerCopy"))
        return false;
    codec::readMembers(json, node);
    if (hasHazard)
        node.kernel.groupSizeHazard = olderHazard(kernel->at("groupSizeHazard").get<std::string>());
    readOlderFields(json.value("fields", nlohmann::json::array()), node);
    readOlderDetail(json.value("detail", ""), node);
    if (auto* copy = std::get_if<CopyFacts>(&node.facts); copy && json.contains("peerCopy")) {
        const auto& peers = json["peerCopy"];
        copy->gpus = {peers.value("from", ""), peers.value("to", "")};
        copy->bytes = ByteCount{peers.value("bytes", std::uint64_t{0})};
    }
    return true;
}

} // namespace graphtune

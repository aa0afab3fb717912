#include "core/record/rehearsal.h"

#include "core/record/codec.h"

namespace graphtune::rehearsal {

using schema::Is;

constexpr auto namesOf(Argument::Kind)
{
    return std::array{"number", "bytes", "memory", "sampler"};
}
constexpr auto namesOf(Operation)
{
    return std::array{"none",       "kernel",    "copy", "copy-rect",  "to-image",
                      "copy-image", "to-buffer", "fill", "fill-image", "svm"};
}
constexpr auto namesOf(Step::Kind)
{
    return std::array{"time", "order", "size"};
}

// Both ends are of one build and nothing is stored, so these keys can follow the members' names.
#define FIELD(member) visit(#member, value.member)
void fields(Is<Extent> auto& value, auto visit)
{
    FIELD(offset), FIELD(bytes);
}
void fields(Is<Image> auto& value, auto visit)
{
    FIELD(type), FIELD(channelOrder), FIELD(channelType), FIELD(region);
}
void fields(Is<Memory> auto& value, auto visit)
{
    FIELD(flags), FIELD(content), FIELD(parent), FIELD(image);
}
void fields(Is<Argument> auto& value, auto visit)
{
    FIELD(kind), FIELD(number), FIELD(bytes);
}
void fields(Is<Command> auto& value, auto visit)
{
    FIELD(operation), FIELD(arguments), FIELD(program), FIELD(kernel), FIELD(offset), FIELD(global), FIELD(local);
}
void fields(Is<Program> auto& value, auto visit)
{
    FIELD(isBinary), FIELD(code), FIELD(options);
}
void fields(Is<Stage> auto& value, auto visit)
{
    FIELD(loader), FIELD(device), FIELD(stackBytes), FIELD(memories), FIELD(programs), FIELD(commands);
}
void fields(Is<Step> auto& value, auto visit)
{
    FIELD(kind), FIELD(edits), FIELD(runs), FIELD(node), FIELD(onRandomData);
}
void fields(Is<Answer> auto& value, auto visit)
{
    FIELD(failure), FIELD(objection), FIELD(runs);
}
#undef FIELD

std::string encode(const Stage& stage)
{
    return codec::encodeAny(stage);
}
std::string encode(const Step& step)
{
    return codec::encodeAny(step);
}
std::string encode(const Answer& answer)
{
    return codec::encodeAny(answer);
}
Stage decodeStage(std::string_view text)
{
    return codec::decodeAny<Stage>(text);
}
Step decodeStep(std::string_view text)
{
    return codec::decodeAny<Step>(text);
}
Answer decodeAnswer(std::string_view text)
{
    return codec::decodeAny<Answer>(text);
}

Sizes localSize(const Sizes& own, const Edits& edits, NodeId id)
{
    const auto edit = edits.find({id, Attribute::WorkGroupSize});
    return edit == edits.end() ? own : Sizes(edit->second.begin(), edit->second.end());
}

} // namespace graphtune::rehearsal

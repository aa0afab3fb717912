#include "ui/explain/prediction_view.h"

#include "ui/common/scrolling.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"

#include <QFormLayout>

namespace graphtune::explain {

QWidget* makePredictionView(const Prediction& prediction, const Graph& fresh)
{
    auto* page = new QWidget;
    auto* rows = new QFormLayout(page);
    auto* result = makeLabel(wrappable(predictionHeadline(prediction)), Emphasis::Strong);
    result->setObjectName("predicted" + qs(backendName(prediction.backend)));
    setTextColour(result, !prediction.decided            ? Role::Text
                          : !prediction.refusals.empty() ? Role::Bad
                          : prediction.caveats.empty()   ? Role::Good
                                                         : Role::Caution);
    rows->addRow(result);
    for (const auto& detail : predictionDetails(prediction, fresh)) {
        auto* name = new QLabel(qs(detail.name));
        auto* label = makeLabel(wrappable(detail.text),
                                detail.kind == PredictionDetail::Kind::Unknown ? Emphasis::Quiet : Emphasis::Normal,
                                detail.name.c_str());
        setTextColour(name, detail.kind == PredictionDetail::Kind::Caveat ? Role::Caution : Role::QuietText);
        for (auto* each : {name, label})
            each->setAlignment(Qt::AlignTop);
        rows->addRow(name, label);
    }
    return scrolling(page);
}

} // namespace graphtune::explain

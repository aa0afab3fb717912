#pragma once

#include "core/agent/exec/runtime.h"
#include "core/model/arms.h"

namespace graphtune {

/// What one arm's launch owes to the other's. The driver orders the launches of one exec, on whatever streams, but
/// across two execs that is up to us; and lines that a variant keeps in L2 would help the original.
class LaunchOrder {
public:
    explicit LaunchOrder(std::shared_ptr<const Residence> residence) : m_residence(std::move(residence)) {}

    /// Nothing is owed, and nothing has to be noted of a launch of the original.
    bool isSettled() const { return m_lastArm == Arm::Original && !m_isMarked && !m_lastWindowLaunch; }

    bool isMarked() const { return m_isMarked; }
    bool lastWasVariant() const { return m_lastArm == Arm::Variant; }

    /// Returns whether a launch of this arm now comes after the last one.
    bool follow(StreamHandle stream, Arm arm) const;
    /// Whether no variant's lines persist. If some may, it resets the cache as soon as it can.
    bool cacheIsClean();
    /// `marked` if the next launch may be of the other arm.
    void noteLaunch(StreamHandle stream, Arm arm, bool marked, bool heldCache);
    void dropEvents();

private:
    std::shared_ptr<const Residence> m_residence;
    Owned<EventHandle> m_lastLaunch; ///< Follows the latest launch while m_isMarked.
    bool m_isMarked = false;
    Arm m_lastArm = Arm::Original;
    Owned<EventHandle> m_lastWindowLaunch;
};

} // namespace graphtune

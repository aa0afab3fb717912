#pragma once

#include "core/session/process.h"

namespace graphtune {

/// A signal does not say whether it was sent to us alone or to our whole process group, where the program gets it by
/// itself. This tells them apart with an idle process in the group, in which the second kind stays pending. It is not
/// a fork of ours, so that `pkill graphtune` does not reach it.
class SignalWitness {
public:
    /// If the process cannot start, every signal counts as ours alone.
    SignalWitness();
    SignalWitness(const SignalWitness&) = delete;
    SignalWitness& operator=(const SignalWitness&) = delete;
    ~SignalWitness();

    void noteReceived(int number);
    /// The noted signals that turned out to be for us alone. To be called many times a second.
    std::vector<int> takeUnshared();

private:
    using Deadlines = std::map<int, std::chrono::steady_clock::time_point>;

    void startBystander();
    void takeWitnessed();

    std::optional<Process> m_bystander;
    Descriptor m_lifeline; ///< The bystander ends when this closes, even if we are killed.
    Deadlines m_received;
    Deadlines m_witnessed;
};

} // namespace graphtune

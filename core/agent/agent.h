#pragma once

#include "core/agent/watched_graph.h"
#include "core/protocol/channel.h"

#include <condition_variable>

namespace graphtune {

/// The link from one process of the program to the host, and the thread that serves it.
class Agent {
public:
    /// Connects on first use. Null without a host, after the host has gone, and while the program exits.
    static Agent* active();

    /// Never connects.
    static Agent* ifConnected();

    /// In a forked child, our locks may be held by threads that no longer exist, so hooks must only pass calls on.
    static bool isForkedChild();

    bool takesEdits() const { return m_takesEdits; }
    void watch(std::shared_ptr<WatchedGraph> graph);
    std::vector<std::shared_ptr<WatchedGraph>> graphs();

private:
    explicit Agent(Channel channel);
    static Agent* connect();

    void serve();
    void execute(const std::string& line);
    void report();
    void finish();

    const bool m_takesEdits;
    Channel m_channel;
    std::atomic<bool> m_serving = true;

    std::mutex m_mutex; ///< For the members below.
    std::condition_variable m_changed;
    std::map<GraphId, std::shared_ptr<WatchedGraph>> m_graphs;
    bool m_hasNewGraph = false;
    bool m_finished = false;
};

} // namespace graphtune

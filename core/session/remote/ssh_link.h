#pragma once

#include "core/record/channel.h"
#include "core/session/remote/wire.h"

#include <chrono>

namespace graphtune {

/// Holds the ssh command, with options, in place of plain "ssh".
constexpr const char* sshVariable = "GRAPHTUNE_SSH";

/// One job of `graphtune serve` on another host, through the user's own ssh.
class SshLink {
public:
    /// `host` is "[user@]name", and may end in ":FOLDER" for where the tarball's graphtune folder is.
    /// Waits for the far side's greeting. Throws Error or Cancelled.
    SshLink(const std::string& host, const RemoteJob& job, Progress& progress);
    ~SshLink();

    bool isOpen() const { return m_channel->isOpen(); }
    pollfd pollRequest() const { return m_channel->pollRequest(); }
    void send(const Request& request) { m_channel->send(encodeRequest(request)); }

    /// Has to be called now and then, or the far side takes us for gone. Throws Error.
    std::vector<RemoteNews> receive();
    /// The same, but waits a moment first. Throws Error if the link has ended and there is nothing left, or Cancelled.
    std::vector<RemoteNews> await(const Progress& progress);

    /// Once the link has ended: that it has, with what ssh said.
    std::string lossMessage();

private:
    void waitBriefly(const Progress& progress);
    std::string lastWords();

    std::string m_name;
    OutputFile m_errors;
    std::optional<Channel> m_channel;
    std::optional<Process> m_ssh;
    std::chrono::steady_clock::time_point m_nextHeartbeat;
};

/// Runs a survey or a probe there. Throws Error or Cancelled.
ProbeResult askRemotely(const std::string& host, const RemoteJob& job, Progress& progress);

} // namespace graphtune

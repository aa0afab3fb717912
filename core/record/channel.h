#pragma once

#include "core/base/descriptor.h"

#include <poll.h>
#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace graphtune {

/// Lines over a Unix socket between two processes of one user. No call blocks.
class Channel {
public:
    static std::optional<Channel> connect(const std::string& path);
    /// Throws Error.
    static Descriptor listen(const std::string& path);
    static std::optional<Channel> accept(const Descriptor& listener);
    /// A channel, and the other end for a child process. Throws Error.
    static std::pair<Channel, Descriptor> pair();
    /// Over a descriptor that was inherited. If it is a pipe, the caller has to handle SIGPIPE.
    static Channel over(Descriptor descriptor);

    Channel(Channel&&) = default;
    Channel& operator=(Channel&&) = default;
    ~Channel();

    /// Queues the line and writes what the socket takes.
    void send(std::string_view line);
    void flush();
    /// The lines that have arrived whole.
    std::vector<std::string> receive();

    void close();
    bool isOpen() const { return static_cast<bool>(m_socket); }
    std::size_t unsentBytes() const { return m_outgoing.size() - m_sent; }
    pollfd pollRequest() const;

private:
    explicit Channel(Descriptor socket);
    static std::optional<Channel> ifSameUser(Descriptor socket);
    bool stillOurs();

    Descriptor m_socket;
    ino_t m_identity = 0;
    bool m_isPipe = false;
    std::string m_incoming;
    std::string m_outgoing;
    std::size_t m_sent = 0;
};

} // namespace graphtune

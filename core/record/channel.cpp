#include "core/record/channel.h"

#include "core/base/error.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <array>

namespace graphtune {
namespace {

constexpr int socketFlags = SOCK_NONBLOCK | SOCK_CLOEXEC;

Descriptor openSocket(const std::string& path, int (*attach)(int, const sockaddr*, socklen_t))
{
    sockaddr_un address{};
    address.sun_family = AF_UNIX;
    path.copy(address.sun_path, sizeof address.sun_path - 1);
    Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | socketFlags, 0));
    if (!socket || attach(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
        return Descriptor();
    return socket;
}

ino_t identityOf(const Descriptor& socket)
{
    struct stat status{};
    return ::fstat(socket.get(), &status) == 0 && (S_ISSOCK(status.st_mode) || S_ISFIFO(status.st_mode)) ? status.st_ino
                                                                                                         : 0;
}

bool shouldRetryLater()
{
    return errno == EAGAIN || errno == EINTR;
}

} // namespace

Channel::Channel(Descriptor socket) : m_socket(std::move(socket)), m_identity(identityOf(m_socket)) {}

Channel::~Channel()
{
    stillOurs();
}

std::optional<Channel> Channel::ifSameUser(Descriptor socket)
{
    ucred peer{};
    socklen_t size = sizeof peer;
    if (!socket || ::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || peer.uid != ::geteuid())
        return std::nullopt;
    return Channel(std::move(socket));
}

std::optional<Channel> Channel::connect(const std::string& path)
{
    return ifSameUser(openSocket(path, ::connect));
}

Descriptor Channel::listen(const std::string& path)
{
    auto socket = openSocket(path, ::bind);
    if (!socket || ::listen(socket.get(), SOMAXCONN) != 0)
        throw Error("Cannot listen on {}: {}.", path, systemMessage());
    return socket;
}

std::optional<Channel> Channel::accept(const Descriptor& listener)
{
    return ifSameUser(Descriptor(::accept4(listener.get(), nullptr, nullptr, socketFlags)));
}

std::pair<Channel, Descriptor> Channel::pair()
{
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
        throw Error("Cannot make a socket: {}.", systemMessage());
    return {over(Descriptor(ends[0])), Descriptor(ends[1])};
}

Channel Channel::over(Descriptor descriptor)
{
    struct stat status{};
    ::fstat(descriptor.get(), &status);
    ::fcntl(descriptor.get(), F_SETFL, ::fcntl(descriptor.get(), F_GETFL) | O_NONBLOCK);
    Channel channel(std::move(descriptor));
    channel.m_isPipe = !S_ISSOCK(status.st_mode);
    return channel;
}

// A watched program may close every descriptor, and then get our number for a file of its own.
bool Channel::stillOurs()
{
    if (m_socket && identityOf(m_socket) != m_identity)
        m_socket.release();
    return isOpen();
}

void Channel::close()
{
    if (stillOurs())
        m_socket = Descriptor();
}

void Channel::send(std::string_view line)
{
    m_outgoing.append(line).push_back('\n');
    flush();
}

void Channel::flush()
{
    while (unsentBytes() > 0 && stillOurs()) {
        const auto* rest = m_outgoing.data() + m_sent;
        const auto count = m_isPipe ? ::write(m_socket.get(), rest, unsentBytes())
                                    : ::send(m_socket.get(), rest, unsentBytes(), MSG_NOSIGNAL);
        if (count < 0 && shouldRetryLater()) {
            // A peer that never quite catches up must not keep what it has read alive.
            if (m_sent > unsentBytes())
                m_outgoing.erase(0, std::exchange(m_sent, 0));
            return;
        }
        // The peer is gone, but what it sent before can still be read.
        if (count < 0)
            break;
        m_sent += count;
    }
    m_outgoing.clear();
    m_sent = 0;
}

std::vector<std::string> Channel::receive()
{
    std::vector<std::string> lines;
    std::array<char, 65536> chunk;
    while (stillOurs()) {
        const auto count = ::read(m_socket.get(), chunk.data(), chunk.size());
        if (count < 0 && shouldRetryLater())
            break;
        if (count <= 0) {
            m_socket = Descriptor();
            break;
        }
        std::string_view rest(chunk.data(), count);
        for (auto end = rest.find('\n'); end != std::string_view::npos; end = rest.find('\n')) {
            lines.push_back(std::exchange(m_incoming.append(rest.substr(0, end)), {}));
            rest.remove_prefix(end + 1);
        }
        m_incoming.append(rest);
    }
    return lines;
}

pollfd Channel::pollRequest() const
{
    return {m_socket.get(), static_cast<short>(unsentBytes() > 0 ? POLLIN | POLLOUT : POLLIN), 0};
}

} // namespace graphtune

#include "core/session/remote/ssh_link.h"

#include "core/base/text.h"
#include "core/session/shell_words.h"

#include <fmt/ranges.h>

#include <csignal>
#include <thread>

namespace graphtune {
namespace {

using namespace std::chrono_literals;

constexpr int commandNotFound = 127;

/// Some login shells are not sh, so the command is one that all of them hand on to sh unchanged.
std::string farCommand(std::string_view folder)
{
    if (folder.starts_with("~/"))
        folder.remove_prefix(2);
    if (folder.find_first_of("'\"\\$`!\n") != std::string_view::npos)
        throw Error("The folder {} has a quote or another character that a remote shell would change.", folder);
    if (!folder.empty())
        return fmt::format(R"(sh -c 'exec "{}{}/bin/graphtune" serve')", folder.starts_with('/') ? "" : "./", folder);
    return "sh -c 'if [ -x graphtune/bin/graphtune ]; then exec graphtune/bin/graphtune serve; fi; exec graphtune "
           "serve'";
}

/// It heeds SIGTERM only while it asks for a password, and then restores the terminal.
void endSsh(Process& ssh)
{
    ssh.end(SIGTERM);
    ssh.end(SIGKILL);
}

} // namespace

SshLink::SshLink(const std::string& host, const RemoteJob& job, Progress& progress)
{
    // An IPv6 address has colons too, so the folder has to look like a path.
    const auto folderAt = std::min(host.find(":/"), host.find(":~"));
    m_name = host.substr(0, folderAt);
    const auto own = environmentValue(sshVariable);
    auto ssh = parseCommandLine(own.empty() ? "ssh" : own);
    // A signal to our group, such as Ctrl-C, is for the program, and must not end the link first.
    ssh.command.insert(ssh.command.begin(),
                       {"/bin/sh", "-c", R"(trap '' INT QUIT TERM HUP USR1 USR2 ALRM; exec "$@")", "ssh"});
    ssh.command.insert(ssh.command.end(),
                       {"-T", "-o", "ServerAliveInterval=10", "-o", "RemoteCommand=none", "--", m_name,
                        farCommand(folderAt == std::string::npos ? "" : host.substr(folderAt + 1))});
    auto [ours, theirs] = Channel::pair();
    m_channel.emplace(std::move(ours));
    ssh.input = ssh.output = theirs.get();
    ssh.errors = m_errors.descriptor();
    m_ssh.emplace(ssh);
    theirs = Descriptor();

    try {
        for (;; waitBriefly(progress)) {
            for (const auto& line : m_channel->receive()) {
                const auto at = line.find(greetingPrefix);
                if (at == std::string::npos)
                    continue;
                if (const auto version = line.substr(at + greetingPrefix.size()); version != wireVersion)
                    throw Error("{} has Graphtune {}, and this is {}. Unpack this release's tarball there.", m_name,
                                version, wireVersion);
                m_channel->send(encodeJob(job));
                return;
            }
            if (isOpen())
                continue;
            const auto words = lastWords();
            if (m_ssh->poll().value_or(ProgramEnded()).exitCode == commandNotFound)
                throw Error("Graphtune was not found on {}. Unpack its headless tarball in your home folder there, or "
                            "name the place as {}:/path/to/graphtune. {}",
                            m_name, m_name, words);
            throw Error("Cannot connect to {}. {}", m_name, words);
        }
    } catch (...) {
        endSsh(*m_ssh);
        throw;
    }
}

SshLink::~SshLink()
{
    // The far side ends when its input does, and ssh with it.
    m_channel->flush();
    m_channel.reset();
    if (!m_ssh->waitFor(500ms))
        endSsh(*m_ssh);
}

void SshLink::waitBriefly(const Progress& progress)
{
    if (progress.cancelled())
        throw Cancelled();
    auto request = pollRequest();
    ::poll(&request, 1, 50);
}

std::vector<RemoteNews> SshLink::receive()
{
    if (const auto now = std::chrono::steady_clock::now(); now >= m_nextHeartbeat) {
        m_channel->send("");
        m_nextHeartbeat = now + 2s;
    }
    m_channel->flush();
    std::vector<RemoteNews> all;
    for (const auto& line : m_channel->receive())
        all.push_back(decodeNews(line));
    return all;
}

std::vector<RemoteNews> SshLink::await(const Progress& progress)
{
    if (!isOpen())
        throw Error("{}", lossMessage());
    waitBriefly(progress);
    return receive();
}

std::string SshLink::lastWords()
{
    constexpr std::size_t mostLines = 3;
    m_ssh->waitFor(500ms);
    const auto text = m_errors.readNew();
    const auto lines = split(text, "\r\n");
    return fmt::format("{}", fmt::join(std::span(lines).last(std::min(mostLines, lines.size())), " "));
}

std::string SshLink::lossMessage()
{
    return std::string(trimmed(fmt::format("The connection to {} was lost. {}", m_name, lastWords())));
}

ProbeResult askRemotely(const std::string& host, const RemoteJob& job, Progress& progress)
{
    for (SshLink link(host, job, progress);;) {
        for (auto& news : link.await(progress)) {
            progress.set(news.progress);
            if (news.result && !news.result->failure.empty())
                throw Error("{}", news.result->failure);
            if (news.result)
                return std::move(*news.result);
        }
    }
}

} // namespace graphtune

#include "core/session/session.h"

#include <sys/eventfd.h>

namespace graphtune {
namespace {

using namespace std::chrono_literals;

constexpr auto saveInterval = 500ms;
constexpr int pollMilliseconds = 25;

Descriptor newWakeUp()
{
    return Descriptor(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
}

} // namespace

Session::Session(const SessionOptions& options, Progress* progress) : m_host(options.host), m_wakeUp(newWakeUp())
{
    if (!options.captureFile.empty())
        m_writer.emplace(options.captureFile);
    Progress unwatched;
    m_program = m_host.empty() ? startHere(options, m_writer.has_value())
                               : startRemotely(options, progress ? *progress : unwatched);
    try {
        if (m_writer)
            m_writer->publish();
    } catch (const Error& error) {
        m_writer.reset();
        m_news.problems.emplace_back(error.what());
    }
    m_thread = std::jthread([this](const std::stop_token& stop) { serve(stop); });
}

Session::Session(std::unique_ptr<Program> program)
    : m_wakeUp(newWakeUp()), m_program(std::move(program)),
      m_thread([this](const std::stop_token& stop) { serve(stop); })
{
}

SessionNews Session::takeNews(std::chrono::milliseconds patience)
{
    std::unique_lock lock(m_mutex);
    m_newsArrived.wait_for(lock, patience, [&] { return !m_news.records.empty() || !m_news.output.empty(); });
    return std::exchange(m_news, {});
}

void Session::keep(Record record)
{
    const std::lock_guard lock(m_mutex);
    m_ownRecords.push_back(std::move(record));
}

void Session::request(Request request)
{
    const std::lock_guard lock(m_mutex);
    m_requests.push_back(std::move(request));
    ::eventfd_write(m_wakeUp.get(), 1);
}

void Session::carryOutRequests(SessionNews& news)
{
    std::unique_lock lock(m_mutex);
    eventfd_t wakeUps = 0;
    ::eventfd_read(m_wakeUp.get(), &wakeUps);
    news.records = std::exchange(m_ownRecords, {});
    const auto requests = std::exchange(m_requests, {});
    lock.unlock();
    for (const auto& request : requests)
        m_program->carryOut(request);
}

SessionNews Session::exchangeWithProgram()
{
    SessionNews news;
    try {
        carryOutRequests(news);
        m_program->collect(news);
    } catch (const std::exception& error) {
        news.problems.push_back(fmt::format("Graphtune failed, and has let go of the program: {}", error.what()));
        news.records.emplace_back(ProgramEnded{.lost = true});
    }
    return news;
}

void Session::serve(const std::stop_token& stop)
{
    const std::stop_callback wakeOnStop(stop, [this] { ::eventfd_write(m_wakeUp.get(), 1); });
    auto nextSave = std::chrono::steady_clock::now();
    for (bool last = false; !last;) {
        last = stop.stop_requested();
        auto news = exchangeWithProgram();
        last |= !news.records.empty() && std::holds_alternative<ProgramEnded>(news.records.back());
        if (m_writer)
            std::ranges::copy(news.records, std::back_inserter(m_unsaved));
        if (const auto now = std::chrono::steady_clock::now(); last || now >= nextSave) {
            save(news);
            nextSave = now + saveInterval;
        }
        // Whoever learns of the end may open the file at once.
        if (last)
            m_writer.reset();
        if (!news.records.empty() || !news.output.empty() || !news.problems.empty()) {
            const std::lock_guard lock(m_mutex);
            std::ranges::move(news.records, std::back_inserter(m_news.records));
            std::ranges::move(news.problems, std::back_inserter(m_news.problems));
            m_news.output += news.output;
            m_newsArrived.notify_all();
        }
        auto waits = m_program->pollRequests();
        waits.push_back({m_wakeUp.get(), POLLIN, 0});
        ::poll(waits.data(), waits.size(), last || stop.stop_requested() ? 0 : pollMilliseconds);
    }
    m_program.reset();
}

void Session::save(SessionNews& news)
{
    try {
        if (m_writer && !m_unsaved.empty())
            m_writer->append(m_unsaved);
    } catch (const std::exception& error) {
        m_writer.reset();
        news.problems.push_back(fmt::format("The capture is no longer being saved. {}", error.what()));
    }
    m_unsaved.clear();
}

} // namespace graphtune

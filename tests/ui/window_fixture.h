#pragma once

#include "tests/support/live_run.h"
#include "tests/ui/window_driver.h"

namespace graphtune::test {

/// Gives each test function a new window, in a sandbox of its own.
class WindowFixture : public QObject {
    Q_OBJECT

protected:
    std::unique_ptr<Sandbox> m_sandbox;
    std::unique_ptr<WindowDriver> m_ui;

private slots:
    void init()
    {
        m_sandbox = std::make_unique<Sandbox>();
        m_ui = std::make_unique<WindowDriver>(m_sandbox->path("settings"));
    }

    void cleanup()
    {
        m_ui.reset();
        m_sandbox.reset();
    }
};

} // namespace graphtune::test

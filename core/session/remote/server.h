#pragma once

namespace graphtune {

/// The far side of an SshLink: does one job, over standard input and output. A program outlives the link.
void serveOneJob();

} // namespace graphtune

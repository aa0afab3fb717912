#pragma once

namespace graphtune {

class Workspace;

/// Adds the Findings and Health panels, and the actions that compare graphs.
void addExplainPanels(Workspace& workspace);

} // namespace graphtune

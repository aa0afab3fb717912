<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-graphtune-capture">
    <comment>Graphtune capture</comment>
    <icon name="graphtune"/>
    <sub-class-of type="application/vnd.sqlite3"/>
    <glob pattern="*.graphtune"/>
    <magic priority="70">
      <match type="string" offset="0" value="SQLite format 3">
        <match type="string" offset="68" value="GTUC"/>
      </match>
    </magic>
  </mime-type>
  <mime-type type="application/x-gpu-graph-dump">
    <comment>CUDA or HIP graph dump</comment>
    <icon name="graphtune"/>
    <sub-class-of type="text/vnd.graphviz"/>
    <magic priority="70">
      <match type="string" offset="0" value="digraph dot {\nsubgraph cluster_"/>
    </magic>
  </mime-type>
</mime-info>

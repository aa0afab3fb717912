<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE topology SYSTEM "hwloc2.dtd">
<topology version="2.0">
<object type="Machine" os_index="0" cpuset="0x00000003" complete_cpuset="0x00000003" nodeset="0x00000003" complete_nodeset="0x00000003" allowed_cpuset="0x00000003" allowed_nodeset="0x00000003" gp_index="29">
<info name="Note" value="Synthetic: the bus of the stand-in machine"/>
<object type="Package" os_index="0" cpuset="0x00000001" complete_cpuset="0x00000001" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="15">
<object type="NUMANode" os_index="0" cpuset="0x00000001" complete_cpuset="0x00000001" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="13"/>
<object type="PU" os_index="0" cpuset="0x00000001" complete_cpuset="0x00000001" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="14"/>
<object type="Bridge" bridge_type="0-1" depth="0" bridge_pci="0000:[0d-13]" gp_index="12">
<object type="Bridge" bridge_type="1-1" depth="1" bridge_pci="0000:[0e-12]" pci_busid="0000:0d:00.0" pci_type="0604 [0000:0000] [0000:0000] 00" gp_index="9">
<object type="Bridge" bridge_type="1-1" depth="2" bridge_pci="0000:[0f-12]" pci_busid="0000:0e:00.0" pci_type="0604 [0000:0000] [0000:0000] 00" gp_index="8">
<object type="Bridge" bridge_type="1-1" depth="3" bridge_pci="0000:[10-10]" pci_busid="0000:0f:00.0" pci_type="0604 [0000:0000] [0000:0000] 00" gp_index="2">
<object type="PCIDev" pci_busid="0000:10:00.0" pci_type="0302 [10de:0000] [0000:0000] 00" pci_link_speed="31.507692" gp_index="1"/>
</object>
<object type="Bridge" bridge_type="1-1" depth="3" bridge_pci="0000:[11-11]" pci_busid="0000:0f:01.0" pci_type="0604 [0000:0000] [0000:0000] 00" gp_index="4">
<object type="PCIDev" pci_busid="0000:11:00.0" pci_type="0302 [10de:0000] [0000:0000] 00" pci_link_speed="31.507692" gp_index="3"/>
</object>
<object type="Bridge" bridge_type="1-1" depth="3" bridge_pci="0000:[12-12]" pci_busid="0000:0f:02.0" pci_type="0604 [0000:0000] [0000:0000] 00" gp_index="7">
<object type="PCIDev" pci_busid="0000:12:00.0" pci_type="0207 [15b3:0000] [0000:0000] 00" pci_link_speed="31.507692" gp_index="6">
<object type="OSDev" name="nic_0" osdev_type="3" gp_index="5"/>
</object>
</object>
</object>
</object>
<object type="Bridge" bridge_type="1-1" depth="1" bridge_pci="0000:[13-13]" pci_busid="0000:0d:01.0" pci_type="0604 [0000:0000] [0000:0000] 00" gp_index="11">
<object type="PCIDev" pci_busid="0000:13:00.0" pci_type="0300 [1a03:2000] [0000:0000] 00" pci_link_speed="31.507692" gp_index="10"/>
</object>
</object>
</object>
<object type="Package" os_index="1" cpuset="0x00000002" complete_cpuset="0x00000002" nodeset="0x00000002" complete_nodeset="0x00000002" gp_index="28">
<object type="NUMANode" os_index="1" cpuset="0x00000002" complete_cpuset="0x00000002" nodeset="0x00000002" complete_nodeset="0x00000002" gp_index="26"/>
<object type="PU" os_index="1" cpuset="0x00000002" complete_cpuset="0x00000002" nodeset="0x00000002" complete_nodeset="0x00000002" gp_index="27"/>
<object type="Bridge" bridge_type="0-1" depth="0" bridge_pci="0000:[8d-93]" gp_index="25">
<object type="Bridge" bridge_type="1-1" depth="1" bridge_pci="0000:[8e-92]" pci_busid="0000:8d:00.0" pci_type="0604 [0000:0000] [0000:0000] 00" gp_index="24">
<object type="Bridge" bridge_type="1-1" depth="2" bridge_pci="0000:[8f-92]" pci_busid="0000:8e:00.0" pci_type="0604 [0000:0000] [0000:0000] 00" gp_index="23">
<object type="Bridge" bridge_type="1-1" depth="3" bridge_pci="0000:[90-90]" pci_busid="0000:8f:00.0" pci_type="0604 [0000:0000] [0000:0000] 00" gp_index="17">
<object type="PCIDev" pci_busid="0000:90:00.0" pci_type="0302 [10de:0000] [0000:0000] 00" pci_link_speed="31.507692" gp_index="16"/>
</object>
<object type="Bridge" bridge_type="1-1" depth="3" bridge_pci="0000:[91-91]" pci_busid="0000:8f:01.0" pci_type="0604 [0000:0000] [0000:0000] 00" gp_index="19">
<object type="PCIDev" pci_busid="0000:91:00.0" pci_type="0302 [10de:0000] [0000:0000] 00" pci_link_speed="31.507692" gp_index="18"/>
</object>
<object type="Bridge" bridge_type="1-1" depth="3" bridge_pci="0000:[92-92]" pci_busid="0000:8f:02.0" pci_type="0604 [0000:0000] [0000:0000] 00" gp_index="22">
<object type="PCIDev" pci_busid="0000:92:00.0" pci_type="0207 [15b3:0000] [0000:0000] 00" pci_link_speed="31.507692" gp_index="21">
<object type="OSDev" name="nic_1" osdev_type="3" gp_index="20"/>
</object>
</object>
</object>
</object>
</object>
</object>
</object>
</topology>

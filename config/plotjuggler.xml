<?xml version="1.0" encoding="UTF-8"?>
<!-- ros2 run plotjuggler plotjuggler -l plotjuggler.xml; then stream or load the topics. -->
<root>
  <tabbed_widget name="Main Window" parent="main_window">
    <Tab tab_name="Force" containers="1">
      <Container>
        <DockSplitter orientation="-" count="3" sizes="0.333;0.333;0.333">
          <DockArea name="Force in base axes [N]">
            <plot mode="TimeSeries" style="Lines">
              <curve name="/force_estimate/force/x" color="#d62728"/>
              <curve name="/force_estimate/force/y" color="#2ca02c"/>
              <curve name="/force_estimate/force/z" color="#1f77b4"/>
            </plot>
          </DockArea>
          <DockArea name="Standard deviation [N]">
            <plot mode="TimeSeries" style="Lines">
              <curve name="/force_estimate/sigma/x" color="#d62728"/>
              <curve name="/force_estimate/sigma/y" color="#2ca02c"/>
              <curve name="/force_estimate/sigma/z" color="#1f77b4"/>
            </plot>
          </DockArea>
          <DockArea name="Contact">
            <plot mode="TimeSeries" style="Lines">
              <curve name="/force_estimate/contact_probability" color="#d62728"/>
            </plot>
          </DockArea>
        </DockSplitter>
      </Container>
    </Tab>
    <Tab tab_name="Motors" containers="1">
      <Container>
        <DockSplitter orientation="-" count="3" sizes="0.333;0.333;0.333">
          <DockArea name="Condition">
            <plot mode="TimeSeries" style="Lines">
              <curve name="/force_estimate/condition[0]" color="#d62728"/>
              <curve name="/force_estimate/condition[1]" color="#2ca02c"/>
              <curve name="/force_estimate/condition[2]" color="#1f77b4"/>
              <curve name="/force_estimate/condition[3]" color="#ff7f0e"/>
              <curve name="/force_estimate/condition[4]" color="#9467bd"/>
              <curve name="/force_estimate/condition[5]" color="#8c564b"/>
            </plot>
          </DockArea>
          <DockArea name="Load (duty)">
            <plot mode="TimeSeries" style="Lines">
              <curve name="/servo_telemetry/load[0]" color="#d62728"/>
              <curve name="/servo_telemetry/load[1]" color="#2ca02c"/>
              <curve name="/servo_telemetry/load[2]" color="#1f77b4"/>
              <curve name="/servo_telemetry/load[3]" color="#ff7f0e"/>
              <curve name="/servo_telemetry/load[4]" color="#9467bd"/>
              <curve name="/servo_telemetry/load[5]" color="#8c564b"/>
            </plot>
          </DockArea>
          <DockArea name="Temperature [°C]">
            <plot mode="TimeSeries" style="Lines">
              <curve name="/servo_telemetry/temperature[0]" color="#d62728"/>
              <curve name="/servo_telemetry/temperature[1]" color="#2ca02c"/>
              <curve name="/servo_telemetry/temperature[2]" color="#1f77b4"/>
              <curve name="/servo_telemetry/temperature[3]" color="#ff7f0e"/>
              <curve name="/servo_telemetry/temperature[4]" color="#9467bd"/>
              <curve name="/servo_telemetry/temperature[5]" color="#8c564b"/>
            </plot>
          </DockArea>
        </DockSplitter>
      </Container>
    </Tab>
    <currentTabIndex index="0"/>
  </tabbed_widget>
  <use_relative_time_offset enabled="1"/>
</root>

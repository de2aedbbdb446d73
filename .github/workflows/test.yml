name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ros:
    name: ${{ matrix.distro }}
    runs-on: ubuntu-latest
    container: ros:${{ matrix.distro }}-ros-base
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        distro: [humble, jazzy]
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - name: Install the ROS dependencies
        env:
          DEBIAN_FRONTEND: noninteractive
        run: |
          apt-get update
          # New ROS packages are not binary compatible with the image's older ones.
          apt-get upgrade --yes
          apt-get install --yes python3-dev python3-venv
          rosdep update --rosdistro "$ROS_DISTRO"
          /ros_entrypoint.sh rosdep install --from-paths . --ignore-src --skip-keys rviz2 --default-yes
      - name: Build and run the demo
        run: /ros_entrypoint.sh make demo
      - name: Test the nodes, launch files and bags
        run: /ros_entrypoint.sh make test-ros

  pip:
    name: pip on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install . pytest hypothesis
      - name: Run the simulated arm without ROS
        run: neural-actuator up --duration 3
      - name: Test the arm loop and the estimator
        run: pytest test/loop test/arm test/sensing

name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  jazzy:
    runs-on: ubuntu-24.04
    container:
      image: ros:jazzy
      options: --shm-size 1g # Fast DDS's shared memory
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - name: Install what package.xml names
        run: |
          apt-get update
          apt-get install --yes python3-venv
          rosdep update --rosdistro jazzy
          rosdep install --from-paths . --ignore-src --rosdistro jazzy --default-yes
      - name: Test, with no skipping for a missing ROS package
        env:
          SNAPNAV_REQUIRE_ROS: "1"
        run: |
          # shellcheck source=/dev/null
          source /opt/ros/jazzy/setup.bash
          ./run test

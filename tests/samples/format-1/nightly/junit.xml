<?xml version="1.0"?>
<testsuites>
  <testsuite name="night-20261229-104626-c853" tests="3" failures="0" errors="0" skipped="0">
    <testcase classname="rma-list/link-late" name="rma-list/link-late rma 2" time="0.002">
      <system-out>heddle explore rma-list/link-late --machine=rma --actors=2 --time=60s --seed=3039269034
/srv/runs/night-20261229-104626-c853/cells/0000/page.html</system-out>
    </testcase>
    <testcase classname="rma-list/packed" name="rma-list/packed rma 2" time="0.001">
      <system-out>heddle explore rma-list/packed --machine=rma --actors=2 --time=60s --seed=2406423095
</system-out>
    </testcase>
    <testcase classname="rma-list/packed" name="rma-list/packed threads" time="0.148">
      <system-out>heddle stress rma-list/packed --backend=threads --rounds=200 --time=60s --seed=715458893
</system-out>
    </testcase>
  </testsuite>
</testsuites>

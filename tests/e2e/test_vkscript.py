# SPDX-License-Identifier: MIT
"""The test program is valid Vulkan by itself, so a complaint in another test is the layer's."""

import harness
from harness import LAVAPIPE

SCRIPT = """
    cb=1 secondary=pass,simultaneous bind draw end
    cb=2 secondary=rendering,multiview bind=1 draw end
    cb=0 begin resetqueries timestamp=top label=outer
    pass=clear bind name=first occlusion draw=6,2 endocclusion indexed indirect=2 indirect=indexed
    indirect=2,count indirect=indexed,count multi multi=3,indexed bytecount clearattachment endpass
    pass=secondaries execute=1,1 endpass pass=multiview bind if=0 draw endif endpass
    rendering=secondaries,multiview execute=2 endrendering insert=note
    rendering=suspend bind draw endrendering rendering=resume draw endrendering
    barrier compute push=2 dispatch=2 barrier2 dispatchbase dispatchindirect
    barrier copy barrier fill barrier update copyimage blit resolve clear
    endlabel timestamp end
    qname=main qlabel=outer qinsert=note signal=1 submit qendlabel await=1 submit2=none wait
    result result=occlusion present*4 wait resetpool free destroy
    threads=2 begin=once compute=i dispatch*3 end submit done
    device begin end submit=all done fork
"""


class Script(harness.Case):
    def test_every_word_is_valid(self) -> None:
        command = [harness.program("vkscript"), *SCRIPT.split()]
        result = self.run_on(LAVAPIPE, command, layer=False, validation=True)
        self.assertRegex(result.stdout, r"^result [1-9]\d*\nresult 1024\n$")

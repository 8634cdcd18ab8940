; RUN: galvan-opt %s -t x86-64-v3 -p cpu-slice-vectors | FileCheck %s --implicit-check-not='<16 x float>'

declare ptr @galvan.read_block(ptr, i64)
declare void @unknown()

define void @k(ptr %x, ptr %y, ptr %z, i1 %fits, i1 %other) {
entry:
  %a = load <16 x float>, ptr %x
  %square = fmul <16 x float> %a, %a
  br i1 %fits, label %read, label %rare
rare:
  %copy = call ptr @galvan.read_block(ptr %y, i64 64)
  br label %read
; The first load passes the test of the second. One slice's work ends before the next one's starts.
; CHECK-LABEL: {{^}}read:
; CHECK: load <8 x float>
; CHECK: fmul <8 x float>
; CHECK: load <8 x float>
; CHECK: fadd <8 x float>
; CHECK: fmul <8 x float>
; CHECK: fadd <8 x float>
; CHECK: br i1 %other
read:
  %from = phi ptr [ %y, %entry ], [ %copy, %rare ]
  %b = load <16 x float>, ptr %from
  %sum = fadd <16 x float> %square, %b
  br i1 %other, label %loop, label %end
; No load passes a call that may write, even on a side.
; CHECK-LABEL: {{^}}loop:
; CHECK-COUNT-2: phi <8 x float>
; CHECK-COUNT-2: load <8 x float>, ptr
; CHECK: br i1 %fits
loop:
  %carried = phi <16 x float> [ %sum, %read ], [ %next, %join ]
  %c = load <16 x float>, ptr %z
  br i1 %fits, label %side, label %join
side:
  call void @unknown()
  br label %join
; CHECK-LABEL: {{^}}join:
; CHECK-COUNT-2: store <8 x float>
join:
  %next = fsub <16 x float> %carried, %c
  store <16 x float> %next, ptr %z
  br i1 %other, label %loop, label %end
end:
  ret void
}

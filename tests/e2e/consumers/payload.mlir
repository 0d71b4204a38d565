// Three statements that report each of their instances; see test_exports.py.
func.func private @visit3(index, index, index, index)
func.func private @visit2(index, index, index)

func.func @run() {
  %a0 = memref.alloca() : memref<6x5x7xi32>
  %a1 = memref.alloca() : memref<6x5x7xi32>
  %a2 = memref.alloca() : memref<6x5xi32>
  linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>],
                  iterator_types = ["parallel", "parallel", "parallel"]}
      outs(%a0 : memref<6x5x7xi32>) attrs = {statement = "S0"} {
  ^bb0(%old: i32):
    %s = arith.constant 0 : index
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %k = linalg.index 2 : index
    func.call @visit3(%s, %i, %j, %k) : (index, index, index, index) -> ()
    linalg.yield %old : i32
  }
  linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>],
                  iterator_types = ["parallel", "parallel", "parallel"]}
      outs(%a1 : memref<6x5x7xi32>) attrs = {statement = "S1"} {
  ^bb0(%old: i32):
    %s = arith.constant 1 : index
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %k = linalg.index 2 : index
    func.call @visit3(%s, %i, %j, %k) : (index, index, index, index) -> ()
    linalg.yield %old : i32
  }
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>],
                  iterator_types = ["parallel", "parallel"]}
      outs(%a2 : memref<6x5xi32>) attrs = {statement = "S2"} {
  ^bb0(%old: i32):
    %s = arith.constant 2 : index
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    func.call @visit2(%s, %i, %j) : (index, index, index) -> ()
    linalg.yield %old : i32
  }
  return
}

// Spends its time in C, and in Go that C calls.
package main

/*
extern void back(void);
static volatile long sum;
__attribute__((noinline)) static void spin(void) { for (int i = 0; i < 1000000; i++) sum += i; }
__attribute__((noinline)) static void work(void) { spin(); back(); sum++; }
*/
import "C"

var sum int

func step(i int) { sum = sum*3 + i }

//export back
func back() {
	for i := 0; i < 1000000; i++ {
		step(i)
	}
}

func main() {
	for i := 0; i < 100; i++ {
		C.work()
	}
}

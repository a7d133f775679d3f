package sandbox

import (
	"bytes"
	"image"
	"image/jpeg"
	"image/png"
	"math"
)

// colour is red, green and blue, from 0 to 255.
type colour [3]float64

// petalColours go from a petal's base to its tip.
var petalColours = [][2]colour{
	{{190, 24, 93}, {251, 190, 220}},
	{{234, 88, 12}, {253, 214, 90}},
	{{109, 40, 217}, {216, 200, 254}},
	{{214, 208, 190}, {255, 255, 255}},
	{{159, 18, 40}, {250, 110, 105}},
	{{226, 150, 8}, {254, 236, 110}},
}

// drawPhoto paints flowers before a garden that is out of focus.
func drawPhoto(d *dice) []byte {
	const width, height = 480, 360
	c := newCanvas(d, width, height)
	petals := petalColours[d.roll(len(petalColours))]
	for range 7 {
		x, y, radius := d.between(0, width), d.between(90, height), d.between(14, 28)
		c.paint(blob{x: x, y: y, length: radius, width: radius, from: petals[1], to: petals[0], blur: 14, opacity: 0.6})
	}
	heads := [][3]float64{{95, 140, 58}, {385, 125, 64}, {240, 200, 92}} // x, y and radius, from the back
	for i, head := range heads {
		x, y := head[0]+d.between(-25, 25), head[1]+d.between(-35, 45)
		c.stem(d, x, y)
		c.flower(d, x, y, head[2], either(i == 1, petalColours[d.roll(len(petalColours))], petals))
	}
	var file bytes.Buffer
	_ = jpeg.Encode(&file, c.RGBA, &jpeg.Options{Quality: 85}) // a bytes.Buffer cannot fail
	return file.Bytes()
}

// drawPortrait paints one flower, as a contact's picture.
func drawPortrait(d *dice) []byte {
	const size = 96
	c := newCanvas(d, size, size)
	c.flower(d, size/2, size/2, size*0.42, petalColours[d.roll(len(petalColours))])
	var file bytes.Buffer
	_ = png.Encode(&file, c.RGBA) // a bytes.Buffer cannot fail
	return file.Bytes()
}

type canvas struct{ *image.RGBA }

func newCanvas(d *dice, width, height int) canvas {
	c := canvas{image.NewRGBA(image.Rect(0, 0, width, height))}
	sky, ground := colour{d.between(150, 215), 220, d.between(160, 235)}, colour{22, 70, 38}
	for y := range height {
		shade := sky.towards(ground, math.Pow(float64(y)/float64(height), 0.7))
		for x := range width {
			c.blend(x, y, shade, 1)
		}
	}
	for range 22 {
		radius, light := d.between(0.04, 0.12)*float64(height), colour{d.between(120, 250), 240, d.between(110, 190)}
		c.paint(blob{
			x: d.between(0, float64(width)), y: d.between(0, float64(height)),
			length: radius, width: radius, from: light, to: light, blur: 7, opacity: 0.16,
		})
	}
	return c
}

func (c canvas) stem(d *dice, x, y float64) {
	dark, light, lean := colour{30, 84, 36}, colour{112, 170, 72}, d.between(-0.3, 0.3)
	for down := 0.0; y+down < float64(c.Rect.Dy()); down += 3 {
		c.paint(blob{x: x + lean*down*down/200, y: y + down, length: 4, width: 4, from: light, to: dark, blur: 1, opacity: 1})
	}
	for i, angle := range []float64{-0.6, math.Pi + 0.5} {
		down := 115 + 35*float64(i)
		c.paint(blob{
			x: x + lean*down*down/200 + 36*math.Cos(angle), y: y + down + 36*math.Sin(angle),
			length: 38, width: 11, angle: angle, from: dark, to: light, blur: 1, opacity: 1,
		})
	}
}

func (c canvas) flower(d *dice, x, y, radius float64, petals [2]colour) {
	count, turn := 9+d.roll(8), d.between(0, 1)
	for ring, size := range []float64{1, 0.8, 0.56} {
		for i := range count {
			angle, length := turn+2*math.Pi*(float64(i)+float64(ring)/2)/float64(count), radius*size*d.between(0.46, 0.52)
			c.paint(blob{
				x: x + length*math.Cos(angle), y: y + length*math.Sin(angle), length: length, width: length * 4.2 / float64(count), angle: angle,
				from: petals[0], to: petals[0].towards(petals[1], d.between(0.8, 1)), blur: 1, opacity: 1,
			})
		}
	}
	const seeds, goldenAngle = 90, 2.39996
	heart, pollen := colour{96, 52, 14}, colour{252, 205, 60}
	c.paint(blob{x: x, y: y, length: radius / 5, width: radius / 5, from: heart, to: heart, blur: 2, opacity: 1})
	for i := range seeds {
		out, angle := math.Sqrt(float64(i)/seeds), float64(i)*goldenAngle
		shade := heart.towards(pollen, 0.35+0.65*out)
		c.paint(blob{
			x: x + out*radius/5*math.Cos(angle), y: y + out*radius/5*math.Sin(angle),
			length: radius / 45, width: radius / 45, from: shade, to: shade, blur: 1, opacity: 1,
		})
	}
}

// blob is an ellipse whose colour changes along its length.
type blob struct {
	x, y, length, width, angle float64 // length and width are half-axes
	from, to                   colour
	blur, opacity              float64
}

func (c canvas) paint(b blob) {
	sin, cos := math.Sincos(b.angle)
	box := image.Rect(int(b.x-b.length), int(b.y-b.length), int(b.x+b.length)+1, int(b.y+b.length)+1).Intersect(c.Rect)
	for y := box.Min.Y; y < box.Max.Y; y++ {
		for x := box.Min.X; x < box.Max.X; x++ {
			dx, dy := float64(x)-b.x, float64(y)-b.y
			along, across := (dx*cos+dy*sin)/b.length, (dy*cos-dx*sin)/b.width
			if inside := 1 - along*along - across*across; inside > 0 {
				c.blend(x, y, b.from.towards(b.to, (along+1)/2), b.opacity*min(1, inside*b.width/b.blur/2))
			}
		}
	}
}

func (c canvas) blend(x, y int, shade colour, opacity float64) {
	pixel := c.Pix[c.PixOffset(x, y):]
	for i, value := range shade {
		pixel[i] = uint8(float64(pixel[i])*(1-opacity) + value*opacity)
	}
	pixel[3] = 0xff
}

func (c colour) towards(other colour, share float64) colour {
	for i := range c {
		c[i] += (other[i] - c[i]) * share
	}
	return c
}

using static System.Math;

namespace Ninegrid
{
    /// <summary>A body is an upright cylinder that comes to a point at its feet, like a pencil.</summary>
    internal sealed class Figure
    {
        /// <summary>Metres by which a body is smaller than its settings, and that any body steps up.</summary>
        public const double Skin = 1e-3, LeastStep = 0.01;

        private const double LeastRadius = 0.02, Steepest = 5.67;

        public readonly double Radius, Height, Step, Tread;

        /// <summary>Rise over run of the steepest face that gives a footing, and of the body's underside.</summary>
        public readonly double Walkable, Taper;

        public Figure(MovementRules rules, Level level)
        {
            Radius = Max(rules.BodyRadius, LeastRadius);
            Height = level.BodyHeight - Skin;
            Step = Max(level.StepHeight, LeastStep) + Skin;
            Walkable = Round(Min(Tan(rules.MaxSlope * PI / 180), Steepest) * 1e6) / 1e6 + Skin;
            Taper = Min(Walkable, Height / 2 / Radius);
            Tread = Min(0.1, Radius / 4);
        }
    }

    /// <summary>Which heights stop a body on one leg of its way. What is lower goes under it, and what is higher over it.</summary>
    internal sealed class Band
    {
        public double Head;
        private readonly Figure figure;
        private double foot, step;

        public Band(Figure figure) => this.figure = figure;

        /// <summary>For feet at `y` that may climb `step` above `foot`.</summary>
        public void Set(double y, double foot, double step) => (Head, this.foot, this.step) = (y + figure.Height, foot, step);

        /// <summary>The highest that a face of this slope may be and go under the body.</summary>
        public double Knee(double slope) =>
            Min(foot + Max(step, slope <= figure.Walkable ? 2 * slope * figure.Tread : 0), Head - Figure.LeastStep);
    }
}
